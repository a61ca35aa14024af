#include "arguments.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "daftar/base/result.h"
#include "daftar/config/text.h"
#include "daftar/config/units.h"
#include "failure.h"

namespace daftar::cli {
namespace {

constexpr std::string_view kNumerals = "0123456789.";

}  // namespace

Arguments::Arguments(const std::vector<Option>& options) {
  for (const Option& option : options) entries_[option.key()] = {.option = option, .source = option.key()};
}

void Arguments::give(std::string_view key, std::vector<std::string> values) {
  entries_.at(key).values = std::move(values);
}

void Arguments::read_environment(std::span<const std::string> environment) {
  for (auto& [key, entry] : entries_) {
    if (entry.option.variable.empty() || !entry.values.empty()) continue;
    const std::string prefix = fmt::format("{}=", entry.option.variable);
    for (const std::string& variable : environment) {
      if (!variable.starts_with(prefix) || variable == prefix) continue;
      entry.values = {variable.substr(prefix.size())};
      entry.source = entry.option.variable;
    }
  }
}

const Arguments::Entry& Arguments::entry(std::string_view key) const {
  const auto found = entries_.find(key);
  invariant(found != entries_.end(), "a command reads only the options that it declares");
  return found->second;
}

bool Arguments::flag(std::string_view key) const {
  const std::string given = text(key);
  if (given == "1" || config::equal_but_for_case(given, "true")) return true;
  if (given.empty() || given == "0" || config::equal_but_for_case(given, "false")) return false;
  reject(key, fmt::format("{} is neither true nor false", config::quote(given)));
}

std::optional<std::string> Arguments::find(std::string_view key) const {
  return has(key) ? std::optional{all(key).back()} : std::nullopt;
}

std::string Arguments::text(std::string_view key) const {
  return find(key).value_or(std::string{entry(key).option.fallback});
}

std::int64_t Arguments::number(std::string_view key, std::int64_t least, std::int64_t most) const {
  const std::optional<std::int64_t> number = config::parse_quantity(text(key), {});
  if (number && least <= *number && *number <= most) return *number;
  reject(key, fmt::format("{} is not a whole number from {} to {}", config::quote(text(key)), least, most));
}

Millis Arguments::duration(std::string_view key) const {
  const std::string given = text(key);
  const bool bare = given.find_first_not_of(kNumerals) == std::string::npos;
  const std::optional<Millis> duration = parse_duration(bare ? given + 's' : given);
  if (duration && *duration <= std::chrono::days{1}) return *duration;
  reject(key, fmt::format("{} is not a time of up to 1d, such as 30s", config::quote(given)));
}

std::size_t Arguments::choice(std::string_view key) const {
  const std::string given = text(key);
  const std::vector<std::string_view> choices = config::split_list(entry(key).option.choices);
  const auto found = std::ranges::find_if(
      choices, [&](std::string_view each) { return config::equal_but_for_case(each, given); });
  if (found != choices.end()) return static_cast<std::size_t>(found - choices.begin());
  reject(key, fmt::format("{} is none of {}", config::quote(given), fmt::join(choices, ", ")));
}

std::vector<std::string> Arguments::list(std::string_view key) const {
  std::vector<std::string> items;
  for (const std::string& value : all(key)) {
    const std::vector<std::string_view> some = config::split_list(value);
    // An unset shell variable must not come to mean "all".
    if (some.empty() || std::ranges::count(some, "") > 0) reject(key, "an item is empty");
    items.insert(items.end(), some.begin(), some.end());
  }
  return distinct(items);
}

void Arguments::reject(std::string_view key, std::string_view why) const {
  throw Misuse(fmt::format("{}: {}", entry(key).source, why));
}

std::optional<Millis> parse_duration(std::string_view text) {
  constexpr Millis kLongest = std::chrono::years{1000};
  Millis total{};
  do {
    const std::size_t unit = text.find_first_not_of(kNumerals);
    if (unit == 0 || unit == std::string_view::npos) return std::nullopt;
    const std::string_view part = text.substr(0, text.find_first_of(kNumerals, unit));
    const std::optional<std::int64_t> millis = config::parse_quantity(part, {config::Measure::kTime});
    if (!millis || Millis{*millis} > kLongest - total) return std::nullopt;
    total += Millis{*millis};
    text.remove_prefix(part.size());
  } while (!text.empty());
  return total;
}

std::vector<std::string> distinct(const std::vector<std::string>& items) {
  std::set<std::string_view> seen;
  std::vector<std::string> kept;
  for (const std::string& item : items) {
    if (seen.insert(item).second) kept.push_back(item);
  }
  return kept;
}

}  // namespace daftar::cli
