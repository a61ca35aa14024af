#include "completion.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <iterator>
#include <ostream>
#include <sstream>

#include "commands.h"
#include "context.h"
#include "daftar/client/groups.h"
#include "daftar/config/text.h"

namespace daftar::cli {
namespace {

using Words = std::vector<std::string>;

// Names come from the broker, so each is quoted before it reaches the command line.
constexpr std::string_view kBashScript =
    R"bash(# Bash completion for daftar. The program itself knows what may come next.
_daftar() {{
  local line=${{COMP_LINE:0:COMP_POINT}} word kept
  # Bash replaces only $2, which starts after the word's last colon or equals sign.
  kept=${{line##* }}
  kept=${{kept%"$2"}}
  COMPREPLY=()
  while IFS= read -r word; do
    printf -v word %q "${{word#"$kept"}}"
    COMPREPLY+=("$word")
  done < <("$1" {} "$line" 2>/dev/null)
}}
complete -o default -F _daftar daftar
)bash";

int print_script(Context& context) {
  context.write(fmt::format(kBashScript, kCompleteCommand));
  return EXIT_SUCCESS;
}

// Notes the options among `words`, which need not be complete, and answers with the one that the next word is
// for.
const Option* follow(const std::vector<Option>& options, std::span<const std::string> words,
                     Arguments& given) {
  const Option* waiting = nullptr;
  auto argument = std::ranges::find_if(options, &Option::is_argument);
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (waiting != nullptr) {
      given.give(std::exchange(waiting, nullptr)->key(), {word});
    } else if (const Option* option = find_option(options, word)) {
      if (equals != std::string::npos || option->value.empty()) {
        given.give(option->key(), {equals != std::string::npos ? word.substr(equals + 1) : "true"});
      } else {
        waiting = option;
      }
    } else if (argument != options.end() && !argument->repeats) {
      argument = std::find_if(argument + 1, options.end(), std::mem_fn(&Option::is_argument));
    }
  }
  return waiting != nullptr || argument == options.end() ? waiting : &*argument;
}

Words names_on_broker(std::string_view kind, const Arguments& given) {
  try {
    std::signal(SIGPIPE, SIG_IGN);
    client::Options options = connection_options(given);
    options.timeout = std::chrono::seconds{1};
    client::Cluster cluster{options};
    return kind == "GROUP" ? client::group_ids(cluster) : cluster.topic_names();
  } catch (const std::runtime_error&) {
    return {};  // A key press is no time for an error.
  }
}

Words candidates(const Invocation& invocation, std::span<const std::string> typed, std::string_view begun) {
  const auto [command, before] = find_command(typed);
  Words words;
  if (std::ranges::count(before, "--") > 0) return words;
  const std::vector<Option> options = command.all_options();
  Arguments given{options};
  const Option* next = follow(options, before, given);
  given.read_environment(invocation.environment);

  if (begun.starts_with('-') && (next == nullptr || next->is_argument())) {
    words.emplace_back("--help");
    for (const Option& option : options) {
      if (!option.is_argument()) words.emplace_back(option.key());
    }
  } else if (command.run == nullptr) {
    for (const Command* child : children_of(command)) words.emplace_back(child->word());
  } else if (next != nullptr && (next->value == "TOPIC" || next->value == "GROUP")) {
    words = names_on_broker(next->value, given);
  } else if (next != nullptr) {
    for (const std::string_view choice : config::split_list(next->choices)) words.emplace_back(choice);
  }
  return words;
}

}  // namespace

int complete(const Invocation& invocation, std::string_view line) {
  const std::size_t last = line.rfind(' ') + 1;
  const std::string_view begun = line.substr(last);
  std::istringstream typed{std::string{line.substr(0, last)}};
  const Words before(std::istream_iterator<std::string>{typed}, {});
  if (before.empty()) return EXIT_SUCCESS;
  for (const std::string& word : candidates(invocation, std::span{before}.subspan(1), begun)) {
    if (word.starts_with(begun) && printable(word) == word) invocation.out << word << '\n';
  }
  return EXIT_SUCCESS;
}

Commands completion_commands() {
  constexpr std::string_view kExample =
      "daftar completion bash > ~/.local/share/bash-completion/completions/daftar";
  return {{.name = "completion", .summary = "Print a shell's completion script", .example = kExample},
          {.name = "completion bash",
           .summary = "For bash: it completes commands, options, topics and groups",
           .example = kExample,
           .run = print_script,
           .connects = false}};
}

}  // namespace daftar::cli
