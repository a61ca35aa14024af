#pragma once

#include <string_view>

#include "daftar/cli/cli.h"

namespace daftar::cli {

// What the completion script runs, with the command line up to the cursor.
inline constexpr std::string_view kCompleteCommand = "__complete";

// Prints what the last word of `line` could become, one to a line.
int complete(const Invocation& invocation, std::string_view line);

}  // namespace daftar::cli
