#pragma once

#include <memory>
#include <string_view>

#include "daftar/base/result.h"

namespace re2 {
class RE2;
}

namespace daftar::group {

// A regular expression in RE2's syntax. Matching takes bounded memory, and time linear in the name.
class NamePattern {
 public:
  explicit NamePattern(std::string_view pattern);
  ~NamePattern();

  // INVALID_REGULAR_EXPRESSION if it is malformed or too large. It then matches nothing.
  Result<> validity() const;
  // The whole name must match.
  bool matches(std::string_view name) const;

 private:
  std::unique_ptr<re2::RE2> compiled_;
  bool usable_;
};

}  // namespace daftar::group
