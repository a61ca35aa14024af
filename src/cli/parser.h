#pragma once

#include <span>
#include <string>
#include <variant>

#include "arguments.h"
#include "command.h"

// All use of CLI11, which is slow to compile.
namespace daftar::cli {

struct AskedForHelp {};

// Reads the words after a command's name. Throws Misuse.
std::variant<Arguments, AskedForHelp> parse(const Command& command, std::span<const std::string> words);

std::string help_page(const Command& command);

}  // namespace daftar::cli
