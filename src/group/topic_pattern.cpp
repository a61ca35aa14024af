#include "topic_pattern.h"

#include <re2/re2.h>

#include "daftar/base/bytes.h"

namespace daftar::group {
namespace {

// For the compiled program and its caches together.
constexpr std::int64_t kMaxMemory = kMiB;

RE2::Options options() {
  RE2::Options chosen{RE2::Quiet};
  chosen.set_max_mem(kMaxMemory);
  chosen.set_never_capture(true);
  return chosen;
}

}  // namespace

TopicPattern::TopicPattern(std::string_view pattern) : compiled_(std::make_unique<RE2>(pattern, options())) {}

TopicPattern::~TopicPattern() = default;

Result<> TopicPattern::validity() const {
  if (compiled_->ok()) return {};
  return refuse(ErrorCode::kInvalidRegularExpression,
                "The subscription is not a valid regular expression: {:.200}", compiled_->error());
}

bool TopicPattern::matches(std::string_view name) const { return RE2::FullMatch(name, *compiled_); }

}  // namespace daftar::group
