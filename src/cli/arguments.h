#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "command.h"
#include "daftar/base/environment.h"

namespace daftar::cli {

// What a command was given. An option is read by its key, and one that cannot be read throws Misuse.
class Arguments {
 public:
  explicit Arguments(const std::vector<Option>& options);

  void give(std::string_view key, std::vector<std::string> values);
  // For the options that were not given. An empty variable counts as not set.
  void read_environment(std::span<const std::string> environment);

  // Whether it came from the command line or the environment.
  bool has(std::string_view key) const { return !all(key).empty(); }
  // Whether it came from the command line.
  bool typed(std::string_view key) const { return has(key) && entry(key).source == key; }
  bool flag(std::string_view key) const;
  std::optional<std::string> find(std::string_view key) const;
  // These fall back on the default, or else on empty text.
  std::string text(std::string_view key) const;
  std::int64_t number(std::string_view key, std::int64_t least, std::int64_t most) const;
  // Up to a day. A bare number counts seconds.
  Millis duration(std::string_view key) const;
  // Its position among the option's choices, in any letter case.
  std::size_t choice(std::string_view key) const;

  const std::vector<std::string>& all(std::string_view key) const { return entry(key).values; }
  // The items between commas in all its values, each once.
  std::vector<std::string> list(std::string_view key) const;

  // Names the flag or the variable that the value came from.
  [[noreturn]] void reject(std::string_view key, std::string_view why) const;

  std::vector<std::string> trailing;  // The words after `--`.

 private:
  struct Entry {
    Option option;
    std::vector<std::string> values;
    std::string_view source;
  };

  const Entry& entry(std::string_view key) const;

  std::map<std::string_view, Entry> entries_;
};

// As in `90s`, `2h` and `1h30m`.
std::optional<Millis> parse_duration(std::string_view text);

// Each once, where it first stood.
std::vector<std::string> distinct(const std::vector<std::string>& items);

}  // namespace daftar::cli
