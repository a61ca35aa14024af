#include "daftar/group/name_pattern.h"

#include <re2/re2.h>

#include <algorithm>

#include "daftar/base/bytes.h"

namespace daftar::group {
namespace {

// For the compiled program and its caches together.
constexpr std::int64_t kMaxMemory = kMiB;
// Matching may run every instruction for every byte of a name.
constexpr int kMaxInstructions = 2000;

RE2::Options options() {
  RE2::Options chosen{RE2::Quiet};
  chosen.set_max_mem(kMaxMemory);
  chosen.set_never_capture(true);
  return chosen;
}

// In a list of alternatives with no repetition, a name meets each instruction about once.
bool is_plain_list(std::string_view pattern) {
  return pattern.find_first_of("*+?{") == std::string_view::npos && std::ranges::count(pattern, '(') <= 1;
}

}  // namespace

NamePattern::NamePattern(std::string_view pattern)
    : compiled_(std::make_unique<RE2>(pattern, options())),
      usable_(compiled_->ok() && (compiled_->ProgramSize() <= kMaxInstructions || is_plain_list(pattern))) {}

NamePattern::~NamePattern() = default;

Result<> NamePattern::validity() const {
  if (usable_) return {};
  if (compiled_->ok()) {
    return refuse(ErrorCode::kInvalidRegularExpression,
                  "The regular expression compiles to {} instructions; the limit is {}.",
                  compiled_->ProgramSize(), kMaxInstructions);
  }
  return refuse(ErrorCode::kInvalidRegularExpression,
                "The subscription is not a valid regular expression: {:.200}", compiled_->error());
}

bool NamePattern::matches(std::string_view name) const { return usable_ && RE2::FullMatch(name, *compiled_); }

}  // namespace daftar::group
