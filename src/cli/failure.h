#pragma once

#include <stdexcept>
#include <string>

namespace daftar::cli {

inline constexpr int kUsageError = 2;

// The command cannot go on. The message names the cause, and what to do next.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The command was not understood.
class Misuse : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Whoever read the output has gone, as `head` does, and needs no explanation.
class ReaderGone : public std::exception {};

}  // namespace daftar::cli
