#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <string>

#include "arguments.h"
#include "daftar/cli/cli.h"
#include "daftar/client/cluster.h"
#include "failure.h"
#include "report.h"

namespace daftar::cli {

// What a running command has to work with. Results go to standard output, and all else to standard error.
class Context {
 public:
  Context(const Invocation& started, Arguments given) : invocation(started), args(std::move(given)) {}
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() { end_progress(); }

  // It connects when it is first used.
  client::Cluster& cluster();

  bool json() const { return args.flag(kJson.key()); }
  void print(const auto& report) { write(json() ? to_json(report) : to_text(report)); }
  // Throws unless all of it was written.
  void write(std::string_view text);

  void note(std::string_view text);
  // Says what went wrong, and what to do next.
  void complain(const std::exception& error);
  // On a terminal, and a few times a second, it shows what `status` returns in place of the last.
  void progress(const std::function<std::string()>& status);

  // Returns if the answer is yes, or --yes was given. `plan` is shown before the question.
  void confirm(std::string_view question, std::string_view plan = {});
  // One line of input, without its end. Nothing if the input has ended.
  std::optional<std::string> ask(std::string_view prompt, bool secret = false);

  const Invocation& invocation;
  const Arguments args;

 private:
  static constexpr Millis kProgressInterval{250};

  void end_progress();

  std::optional<client::Cluster> cluster_;
  client::Deadline next_progress_ = client::Steady::now() + kProgressInterval;
  bool showing_progress_ = false;
};

// From the options of `client_options`.
client::Options connection_options(const Arguments& args);
// What to try after a client's error, or nothing.
std::string_view advice_for(const client::Error& error, const Arguments& args);

// Calls `act` with each row's number, going on past a refusal, and prints the rows with a status. Answers
// with the exit status.
int act_on_rows(Context& context, Table table, const std::function<void(std::size_t)>& act);
int act_on_each(Context& context, Heading heading, const std::vector<std::string>& names,
                const std::function<void(const std::string&)>& act);

// If --dry-run was given, says so, and answers true.
bool note_dry_run(Context& context);

// As in `1 record` and `2 records`.
std::string counted(std::uint64_t count, std::string_view noun);
Timestamp wall_time();

}  // namespace daftar::cli
