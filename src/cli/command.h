#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// The one description of each command, from which come its parsing, its help and its completion.
namespace daftar::cli {

class Context;

struct Option {
  std::string_view names;  // As in `-p,--partitions`, or `TOPIC` for an argument. It is read by the last.
  std::string_view value;  // What help calls its value; empty for a flag. TOPIC and GROUP are completed.
  std::string_view help;
  std::string_view fallback;  // Its value when it is not given.
  std::string_view variable;  // An environment variable that stands in for it.
  std::string_view choices;   // If not empty, all that it may be, between commas.
  bool repeats = false;
  bool required = false;

  std::string_view key() const { return names.substr(names.rfind(',') + 1); }
  bool is_argument() const { return !names.starts_with('-'); }
};

struct Command {
  std::string_view name;  // One word, or its family's and its own.
  std::string_view summary;
  std::string_view details;
  std::string_view example;
  std::vector<Option> options;
  int (*run)(Context&) = nullptr;  // Answers with the exit status. A family has none.
  bool connects = true;            // Whether it takes `client_options` too.
  std::string_view alias;          // What rpk calls it, if that differs.
  std::string_view trailing;       // What help calls the words after `--`, if it takes any.

  std::string_view word() const { return name.substr(name.find(' ') + 1); }
  std::string path() const { return std::string{name.empty() ? "daftar" : "daftar "}.append(name); }
  std::vector<Option> all_options() const;
};

// In the order of the help. The first has no name and is the family of all others.
const std::vector<Command>& commands();
std::vector<const Command*> children_of(const Command& family);

// The command that the words name, as far as they name one, and the other words. `client_options` may come
// before the command, as they do in a shell alias.
std::pair<const Command&, std::vector<std::string>> find_command(std::span<const std::string> words);
// Null unless the word is one of its names, alone or before `=`.
const Option* find_option(const std::vector<Option>& options, std::string_view word);

std::vector<Option> client_options();

// Options that many commands have.
inline constexpr Option kJson{"--json", "", "Print the result as JSON"};
inline constexpr Option kYes{"-y,--no-confirm,--yes", "", "Do not ask first"};
inline constexpr Option kDryRun{"--dry,--dry-run", "", "Show what would happen, and change nothing"};
inline constexpr Option kRegex{"-r,--regex", "", "Take each name as a regular expression for whole names"};
inline constexpr Option kPartitionList{
    "-p,--partitions", "LIST", "Only these partitions, as in 0,2", {}, {}, {}, true};
inline constexpr Option kCompression{"-z,--compression",         "CODEC", "How to compress", "none", {},
                                     "none,gzip,snappy,lz4,zstd"};

constexpr Option argument(std::string_view name, std::string_view help) {
  return {.names = name, .value = name, .help = help, .required = true};
}
constexpr Option many(Option option) {
  option.repeats = true;
  return option;
}
constexpr Option maybe(Option option) {
  option.required = false;
  return option;
}
constexpr Option needed(Option option) {
  option.required = true;
  return option;
}

}  // namespace daftar::cli
