#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "daftar/base/error_code.h"
#include "daftar/base/ids.h"

namespace daftar::sim {

// Ends the run: the broker has broken a promise.
[[noreturn]] void fail(std::string_view why);

template <class... Args>
void demand(bool holds, fmt::format_string<const Args&...> otherwise, const Args&... args) {
  if (!holds) fail(fmt::vformat(otherwise, fmt::make_format_args(args...)));
}

// Whether a request succeeded. Any error but those that are excused ends the run.
inline bool succeeded(std::string_view request, ErrorCode error,
                      std::initializer_list<ErrorCode> excused = {}) {
  demand(error == ErrorCode::kNone || std::ranges::find(excused, error) != excused.end(), "{} got error {}",
         request, raw(error));
  return error == ErrorCode::kNone;
}

}  // namespace daftar::sim
