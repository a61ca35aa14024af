#include "daftar/cli/cli.h"

#include <fmt/core.h>

#include <csignal>
#include <ostream>

#include "completion.h"
#include "context.h"
#include "daftar/config/text.h"
#include "parser.h"

namespace daftar::cli {
namespace {

using WordSpan = std::span<const std::string>;

// The words name a family, and none of its commands.
int guide(const Invocation& invocation, const Command& family, WordSpan rest) {
  if (rest.empty()) {
    invocation.err << help_page(family);
    return kUsageError;
  }
  const std::string& word = rest[0];
  if (word == "-h" || word == "--help") {
    invocation.out << help_page(family);
  } else if (word == "--version" && family.name.empty()) {
    invocation.out << "daftar " DAFTAR_VERSION "\n";
  } else if (word.starts_with('-')) {
    throw Misuse(fmt::format("{} needs a command before it", config::quote(word)));
  } else {
    std::vector<std::string_view> known;
    for (const Command* child : children_of(family)) known.push_back(child->word());
    throw Misuse(fmt::format("there is no command {}; the nearest is {}", config::quote(word),
                             config::nearest(word, known)));
  }
  return EXIT_SUCCESS;
}

int carry_out(const Invocation& invocation, const Command& command, WordSpan rest) {
  auto parsed = parse(command, rest);
  auto* arguments = std::get_if<Arguments>(&parsed);
  if (arguments == nullptr) {
    invocation.out << help_page(command);
    return EXIT_SUCCESS;
  }
  arguments->read_environment(invocation.environment);
  Context context{invocation, std::move(*arguments)};
  // A closed pipe is an error like another, after which a consumer still leaves its group.
  if (command.connects) std::signal(SIGPIPE, SIG_IGN);
  try {
    return command.run(context);
  } catch (const Misuse&) {
    throw;
  } catch (const ReaderGone&) {
    return 128 + SIGPIPE;  // As a shell reports a program that the signal ended.
  } catch (const std::runtime_error& error) {
    context.complain(error);
    return EXIT_FAILURE;
  }
}

}  // namespace

int run(const Invocation& invocation) {
  const WordSpan words = invocation.arguments;
  if (words.size() == 2 && words[0] == kCompleteCommand) return complete(invocation, words[1]);
  const auto [command, rest] = find_command(words);
  try {
    return command.run != nullptr ? carry_out(invocation, command, rest) : guide(invocation, command, rest);
  } catch (const Misuse& misuse) {
    invocation.err << fmt::format("daftar: {}\nSee `{} --help`.\n", printable(misuse.what()), command.path());
    return kUsageError;
  }
}

}  // namespace daftar::cli
