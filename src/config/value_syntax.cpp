#include "value_syntax.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "daftar/config/text.h"
#include "daftar/config/units.h"
#include "numbers.h"

namespace daftar::config {
namespace {

using Value = std::optional<std::string>;

constexpr std::size_t kLongestValue = 32767;  // What a string on the wire can hold.

struct Bounds {
  std::int64_t min;
  std::int64_t max;
};

Bounds bounds_of(Type type) {
  if (type == Type::kShort) return {INT16_MIN, INT16_MAX};
  if (type == Type::kInt) return {INT32_MIN, INT32_MAX};
  return {INT64_MIN, INT64_MAX};
}

Bounds bounds_of(const Setting& setting) {
  const Bounds widest = bounds_of(setting.type);
  return {std::max(setting.min, widest.min), std::min(setting.max, widest.max)};
}

std::optional<std::string_view> choose(std::string_view choices, std::string_view text, bool any_case) {
  for (const std::string_view choice : split_list(choices)) {
    if (any_case ? equal_but_for_case(choice, text) : choice == text) return choice;
  }
  return std::nullopt;
}

Value as_boolean(std::string_view text, Syntax syntax) {
  if (choose(syntax == Syntax::kHuman ? "true,yes,on" : "true", text, true)) return "true";
  if (choose(syntax == Syntax::kHuman ? "false,no,off" : "false", text, true)) return "false";
  return std::nullopt;
}

Value as_integer(const Setting& setting, std::string_view text, Unit unit) {
  const std::optional<std::int64_t> number = parse_quantity(text, unit);
  const auto [min, max] = bounds_of(setting);
  if (!number || *number < min || *number > max) return std::nullopt;
  return std::to_string(*number);
}

Value as_double(const Setting& setting, std::string_view text) {
  const std::optional<double> number = parse_number<double>(text);
  if (!number || !std::isfinite(*number)) return std::nullopt;
  const bool bounded = setting.max != INT64_MAX;
  if (bounded && (*number < static_cast<double>(setting.min) || *number > static_cast<double>(setting.max))) {
    return std::nullopt;
  }
  const std::string printed = fmt::format("{}", *number);
  return printed.find_first_of(".e") == std::string::npos ? printed + ".0" : printed;
}

Value as_word(const Setting& setting, std::string_view text, Syntax syntax) {
  return Value{setting.choices.empty() ? text : choose(setting.choices, text, syntax == Syntax::kHuman)};
}

// A choice that is repeated counts once.
Value as_list(const Setting& setting, std::string_view text, Syntax syntax) {
  std::vector<std::string> items;
  for (const std::string_view item : split_list(text)) {
    Value word = as_word(setting, item, syntax);
    if (!word) return std::nullopt;
    if (setting.choices.empty() || std::ranges::count(items, *word) == 0) items.push_back(std::move(*word));
  }
  return fmt::format("{}", fmt::join(items, ","));
}

Value as_value(const Setting& setting, std::string_view text, Syntax syntax, Unit unit) {
  switch (setting.type) {
    case Type::kBoolean:
      return as_boolean(text, syntax);
    case Type::kString:
      return as_word(setting, text, syntax);
    case Type::kList:
      return as_list(setting, text, syntax);
    case Type::kDouble:
      return as_double(setting, text);
    default:
      return as_integer(setting, text, unit);
  }
}

std::string allowed_integers(const Setting& setting) {
  const auto [min, max] = bounds_of(setting);
  if (max != INT64_MAX) return fmt::format("a whole number from {} to {}", min, max);
  return min == INT64_MIN ? "a whole number" : fmt::format("a whole number of at least {}", min);
}

std::string_view unit_hint(Unit unit) {
  if (unit.measure == Measure::kTime) return ", or a time that comes to one (ms, s, m, h, d, w), as in 7d";
  if (unit.measure == Measure::kSize)
    return ", or a size that comes to one (KiB, MiB, GiB, TiB), as in 64MiB";
  return "";
}

}  // namespace

std::string allowed_values(const Setting& setting) {
  if (setting.rule.holds != nullptr) return std::string{setting.rule.allows};
  const std::string choices = fmt::format("{}", fmt::join(split_list(setting.choices), ", "));
  switch (setting.type) {
    case Type::kBoolean:
      return "true or false";
    case Type::kString:
      return choices.empty() ? "text" : "one of " + choices;
    case Type::kList:
      return choices.empty() ? "a list" : "a list of " + choices;
    case Type::kDouble:
      return setting.max == INT64_MAX ? "a number"
                                      : fmt::format("a number from {} to {}", setting.min, setting.max);
    default:
      return allowed_integers(setting);
  }
}

Result<std::string> normalize(const Setting& setting, std::string_view key, std::string_view text,
                              Syntax syntax) {
  if (text.size() > kLongestValue) {
    return refuse(ErrorCode::kInvalidConfig, "the value of {} is over the limit of {} bytes", key,
                  kLongestValue);
  }
  const Unit unit = syntax == Syntax::kHuman ? unit_of(key) : Unit{};
  Value value = as_value(setting, trim(text), syntax, unit);
  if (value && (setting.rule.holds == nullptr || setting.rule.holds(*value))) return std::move(*value);
  return refuse(ErrorCode::kInvalidConfig, "{} cannot be {}: it must be {}{}", key, quote(text),
                allowed_values(setting), unit_hint(unit));
}

}  // namespace daftar::config
