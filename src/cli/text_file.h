#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace daftar::cli {

// Without a UTF-8 byte order mark at its start. Throws Failure at that of UTF-16.
std::string_view without_mark(std::string_view text, std::string_view source);

// Of a file of up to 16 MiB, without their LF or CRLF. Throws Failure.
std::vector<std::string> read_lines(const std::string& path);

}  // namespace daftar::cli
