#include "commands.h"

#include <algorithm>

namespace daftar::cli {
namespace {

std::string_view family_of(std::string_view name) { return name.substr(0, name.find(' ') + 1); }

}  // namespace

const Commands& commands() {
  static const Commands all = [] {
    Commands list{
        {.summary = "Daftar, an event-log broker for Kafka clients.",
         .example = "daftar serve &\n  daftar health --wait 5s\n  daftar topic create orders -p 3"}};
    for (const auto some :
         {serve_commands, health_commands, topic_commands, topic_change_commands, produce_commands,
          consume_commands, group_commands, seek_commands, queue_commands, work_commands, user_commands,
          acl_commands, bench_commands, config_commands, completion_commands}) {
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

const Command& take_command(std::span<const std::string>& words) {
  const Command* found = &commands().front();
  for (; !words.empty() && !words[0].empty(); words = words.subspan(1)) {
    const std::vector<const Command*> children = children_of(*found);
    const auto child = std::ranges::find_if(
        children, [&](const Command* each) { return each->word() == words[0] || each->alias == words[0]; });
    if (child == children.end()) break;
    found = *child;
  }
  return *found;
}

std::vector<Option> Command::all_options() const {
  std::vector<Option> all = options;
  if (run != nullptr && connects) std::ranges::copy(client_options(), std::back_inserter(all));
  return all;
}

}  // namespace daftar::cli
