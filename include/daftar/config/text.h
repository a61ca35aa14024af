#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// Small work on the text that people and clients give.
namespace daftar::config {

// For a message: in quotes, with anything unprintable escaped, and cut short if long.
std::string quote(std::string_view text);

std::string_view trim(std::string_view text);
bool equal_but_for_case(std::string_view left, std::string_view right);

// The trimmed items between commas. Blank text has none.
std::vector<std::string_view> split_list(std::string_view text);

// The candidate that the fewest edits lead to, letter case aside. There must be one.
std::string_view nearest(std::string_view text, std::span<const std::string_view> candidates);

}  // namespace daftar::config
