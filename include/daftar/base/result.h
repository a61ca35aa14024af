#pragma once

#include <fmt/core.h>

#include <source_location>
#include <string>
#include <tl/expected.hpp>

#include "daftar/base/error_code.h"

// Three kinds of trouble are kept apart. A request that must be refused yields a Result; bytes that cannot
// be parsed and failed I/O throw; a broken invariant aborts.
namespace daftar {

struct Refusal {
  ErrorCode code = ErrorCode::kUnknownServerError;
  std::string message;  // Names the cause, for the client and the log.
};

template <class Value = void>
using Result = tl::expected<Value, Refusal>;

template <class... Args>
[[nodiscard]] tl::unexpected<Refusal> refuse(ErrorCode code, fmt::format_string<Args...> why,
                                             Args&&... args) {
  return tl::unexpected<Refusal>{Refusal{code, fmt::format(why, std::forward<Args>(args)...)}};
}

// Hands the refusal in a failed result on to a caller with another value type.
template <class Value>
[[nodiscard]] tl::unexpected<Refusal> refusal_of(const Result<Value>& failed) {
  return tl::unexpected<Refusal>{failed.error()};
}

[[noreturn]] void abort_on_broken(const char* promise, std::source_location where);

// Checked in release builds too. No byte from a client may be able to break one.
inline void invariant(bool holds, const char* promise,
                      std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    abort_on_broken(promise, where);
  }
}

}  // namespace daftar
