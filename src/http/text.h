#pragma once

#include <string>
#include <string_view>

// JSON and Prometheus's format hold only UTF-8, and clients' names and records need not be.
namespace daftar::http {

// How many of the first bytes are whole UTF-8 characters.
std::size_t utf8_prefix(std::string_view bytes);

// The name itself, or, if it is not UTF-8 or begins with a quote, the name in quotes and with escapes. So two
// names are never shown alike, as they would be if bad bytes were replaced.
std::string shown(std::string_view name);

}  // namespace daftar::http
