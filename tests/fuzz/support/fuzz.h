#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "daftar/base/bytes.h"
#include "daftar/base/result.h"

namespace daftar::fuzz {

using Seeds = std::vector<Bytes>;

// One parser. An input's first byte chooses among a program's targets.
struct Target {
  std::string_view name;
  // Whether the input was accepted. It may also refuse by throwing Malformed; any other exception is a
  // finding.
  bool (*run)(ByteView input);
  Seeds (*seeds)();
};

// Each program defines this.
std::vector<Target> targets();

bool accepts(const Target& target, ByteView input);

// Takes off the input what comes before its first zero byte, for a target that needs two texts.
inline ByteView cut(ByteView& input) {
  const ByteView first = input.substr(0, input.find('\0'));
  input.remove_prefix(std::min(input.size(), first.size() + 1));
  return first;
}
inline Bytes joined(ByteView first, ByteView second) { return Bytes{first} + '\0' + Bytes{second}; }

// A relative path starts at the root of the sources.
Bytes read_file(const std::filesystem::path& path);
// The C++ string literals in a test's source, with only the commonest escapes undone.
Seeds literals_in(const std::filesystem::path& path);

}  // namespace daftar::fuzz
