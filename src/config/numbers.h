#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace daftar::config {

// All of `text` as a decimal number, which like Java's may have a plus sign. Nothing if it does not fit.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || stop != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace daftar::config
