#include "commands.h"

#include <algorithm>

#include "daftar/config/text.h"

namespace daftar::cli {
namespace {

std::string_view family_of(std::string_view name) { return name.substr(0, name.find(' ') + 1); }

}  // namespace

const Commands& commands() {
  static const Commands all = [] {
    Commands list{
        {.summary = "Daftar, an event-log broker for Kafka clients.",
         .example = "daftar serve &\n  daftar health --wait 5s\n  daftar topic create orders -p 3"}};
    for (const auto some : {serve_commands, health_commands, topic_commands, topic_change_commands,
                            produce_commands, consume_commands, group_commands, seek_commands, queue_commands,
                            work_commands, user_commands, acl_commands, bench_commands, log_commands,
                            log_dump_commands, config_commands, completion_commands}) {
      std::ranges::move(some(), std::back_inserter(list));
    }
    return list;
  }();
  return all;
}

std::vector<const Command*> children_of(const Command& family) {
  const std::string prefix = family.name.empty() ? "" : std::string{family.name} + ' ';
  std::vector<const Command*> children;
  for (const Command& command : commands()) {
    if (&command != &family && family_of(command.name) == prefix) children.push_back(&command);
  }
  return children;
}

std::pair<const Command&, std::vector<std::string>> find_command(std::span<const std::string> words) {
  const std::vector<Option> common = client_options();
  const Command* found = &commands().front();
  std::vector<std::string> rest;
  auto word = words.begin();
  for (; word != words.end() && found->run == nullptr; ++word) {
    const std::vector<const Command*> children = children_of(*found);
    const auto child = std::ranges::find_if(children, [&](const Command* each) {
      return each->word() == *word || (!word->empty() && each->alias == *word);
    });
    if (child != children.end()) {
      found = *child;
    } else if (*word == "help") {
      rest.emplace_back("--help");
    } else if (const Option* option = find_option(common, *word)) {
      rest.push_back(*word);
      const bool value_follows = !option->value.empty() && word->find('=') == std::string::npos;
      if (value_follows && word + 1 != words.end()) rest.push_back(*++word);
    } else {
      break;
    }
  }
  // A family is told first of the word that it did not know.
  rest.insert(found->run == nullptr ? rest.begin() : rest.end(), word, words.end());
  return {*found, std::move(rest)};
}

const Option* find_option(const std::vector<Option>& options, std::string_view word) {
  const auto found = std::ranges::find_if(options, [&](const Option& option) {
    return !option.is_argument() &&
           std::ranges::count(config::split_list(option.names), word.substr(0, word.find('='))) > 0;
  });
  return found == options.end() ? nullptr : &*found;
}

std::vector<Option> Command::all_options() const {
  std::vector<Option> all = options;
  if (run != nullptr && connects) std::ranges::copy(client_options(), std::back_inserter(all));
  return all;
}

}  // namespace daftar::cli
