#include "parser.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "daftar/config/text.h"
#include "failure.h"

namespace daftar::cli {
namespace {

constexpr std::size_t kHelpColumn = 34;

std::string help_of(const Option& option) {
  std::string help{option.help};
  if (!option.choices.empty())
    help += fmt::format(": {}", fmt::join(config::split_list(option.choices), ", "));
  if (option.repeats && !option.is_argument()) help += "; may be repeated";
  if (!option.fallback.empty()) help += fmt::format(" (default: {})", option.fallback);
  if (!option.variable.empty()) help += fmt::format(" [${}]", option.variable);
  return help;
}

CLI::Option* declare(CLI::App& app, const Option& option) {
  const std::string names{option.names};
  const std::string help = help_of(option);
  if (option.value.empty()) return app.add_flag(names, help);
  CLI::Option* added = app.add_option(names, help)->required(option.required);
  if (option.repeats) added->take_all();
  if (option.repeats && option.is_argument()) added->expected(1, -1)->allow_extra_args();
  added->option_text(option.is_argument() ? " " : std::string{option.value});
  return added;
}

std::vector<CLI::Option*> declare_all(CLI::App& app, const Command& command,
                                      const std::vector<Option>& options) {
  app.name(command.path());
  app.set_help_flag("-h,--help", "Print this help");
  std::vector<CLI::Option*> declared;
  for (const Option& option : options) {
    CLI::Option* added = declared.emplace_back(declare(app, option));
    if (declared.size() > command.options.size() && option.key() != kJson.key()) added->group("Connection");
  }
  return declared;
}

// CLI11 reads `[a,b]` as a list, and an empty word as none. With a mark in front, a word stays as it is.
constexpr char kMark = '\x01';

std::string marked(const std::string& word, const std::vector<Option>& options) {
  if (word.empty() || word.starts_with('[') || word.starts_with(kMark)) return kMark + word;
  return word.find('=') == word.size() - 1 && find_option(options, word) != nullptr ? word + kMark : word;
}

std::vector<std::string> values_of(const CLI::Option& parsed, const Option& option) {
  if (parsed.count() == 0) return {};
  if (option.value.empty()) return {parsed.as<bool>() ? "true" : "false"};
  std::vector<std::string> values = parsed.results();
  for (std::string& value : values) value.erase(0, value.starts_with(kMark) ? 1 : 0);
  return values;
}

}  // namespace

std::variant<Arguments, AskedForHelp> parse(const Command& command, std::span<const std::string> words) {
  CLI::App app;
  const std::vector<Option> options = command.all_options();
  const std::vector<CLI::Option*> declared = declare_all(app, command, options);
  Arguments arguments{options};

  const auto end = command.trailing.empty() ? words.end() : std::ranges::find(words, "--");
  if (end != words.end()) arguments.trailing.assign(end + 1, words.end());
  std::vector<std::string> backwards;  // As CLI11 takes them.
  std::transform(std::reverse_iterator{end}, words.rend(), std::back_inserter(backwards),
                 [&](const std::string& word) { return marked(word, options); });
  try {
    app.parse(backwards);
    for (std::size_t i = 0; i < options.size(); ++i)
      arguments.give(options[i].key(), values_of(*declared[i], options[i]));
  } catch (const CLI::CallForHelp&) {
    return AskedForHelp{};
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string_view message = error.what();
    throw Misuse(fmt::format("{} takes one value", message.substr(0, message.find(':'))));
  } catch (const CLI::ParseError& error) {
    std::string message = error.what();
    std::erase(message, kMark);
    throw Misuse(message);
  }
  return arguments;
}

std::string help_page(const Command& command) {
  CLI::App app{std::string{command.summary}};
  declare_all(app, command, command.all_options());
  if (command.name.empty()) declare(app, {"--version", "", "Print the version"});
  for (const Command* child : children_of(command)) {
    app.add_subcommand(std::string{child->word()}, std::string{child->summary})->group("Commands");
  }
  app.require_subcommand(command.run == nullptr ? 1 : 0);
  app.get_formatter()->column_width(command.run == nullptr ? kHelpColumn / 2 + 1 : kHelpColumn);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.get_formatter()->label("Positionals", "Arguments");
  app.footer(fmt::format("{}{}Example:\n  {}", command.details, command.details.empty() ? "" : "\n\n",
                         command.example));
  std::string page = app.help();
  if (!command.trailing.empty())
    page.insert(page.find('\n', page.find("Usage:")), fmt::format(" -- {}", command.trailing));
  return page;
}

}  // namespace daftar::cli
