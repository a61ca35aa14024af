#include "daftar/config/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace daftar::config {
namespace {

constexpr std::size_t kMostQuoted = 256;
constexpr std::size_t kMostCompared = 64;  // More than any key has.

char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (lower(letter) == lower(to[i - 1]) ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string quote(std::string_view text) {
  return fmt::format("{:?}{}", text.substr(0, kMostQuoted), text.size() > kMostQuoted ? "..." : "");
}

std::string_view trim(std::string_view text) {
  const auto blank = [](char letter) { return static_cast<unsigned char>(letter) <= ' '; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

bool equal_but_for_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, lower, lower);
}

std::vector<std::string_view> split_list(std::string_view text) {
  std::vector<std::string_view> items;
  if (trim(text).empty()) return items;
  for (std::size_t comma = text.find(','); comma != std::string_view::npos; comma = text.find(',')) {
    items.push_back(trim(text.substr(0, comma)));
    text.remove_prefix(comma + 1);
  }
  items.push_back(trim(text));
  return items;
}

std::string_view nearest(std::string_view text, std::span<const std::string_view> candidates) {
  std::pair<std::size_t, std::string_view> best{SIZE_MAX, {}};
  for (const std::string_view candidate : candidates) {
    const std::size_t distance = edit_distance(text.substr(0, kMostCompared), candidate);
    if (distance < best.first) best = {distance, candidate};
  }
  return best.second;
}

}  // namespace daftar::config
