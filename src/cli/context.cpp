#include "context.h"

#include <fmt/core.h>
#include <termios.h>
#include <unistd.h>

#include <cerrno>
#include <ostream>
#include <system_error>

#include "daftar/config/text.h"
#include "signals.h"

namespace daftar::cli {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

// While it lasts, a terminal does not show what is typed.
class Unechoed {
 public:
  explicit Unechoed(int terminal) : terminal_(terminal) {
    ::tcgetattr(terminal_, &before_);
    termios quiet = before_;
    quiet.c_lflag = (quiet.c_lflag & ~tcflag_t{ECHO}) | ECHONL;
    ::tcsetattr(terminal_, TCSANOW, &quiet);
  }
  Unechoed(const Unechoed&) = delete;
  Unechoed& operator=(const Unechoed&) = delete;
  ~Unechoed() { ::tcsetattr(terminal_, TCSANOW, &before_); }

 private:
  int terminal_;
  termios before_{};
};

}  // namespace

client::Cluster& Context::cluster() {
  if (cluster_) return *cluster_;
  client::Options options = connection_options(args);
  options.notice = [this](const std::string& text) { note(text); };
  return cluster_.emplace(std::move(options));
}

void Context::write(std::string_view text) {
  if (text.empty()) return;
  if (invocation.out_is_terminal) end_progress();
  if (invocation.out.write(text.data(), std::ssize(text)).flush()) return;
  if (errno == EPIPE) throw ReaderGone();
  throw Failure(fmt::format("cannot write the output: {}", std::generic_category().message(errno)));
}

void Context::note(std::string_view text) {
  end_progress();
  invocation.err << printable(text) + '\n';
}

void Context::complain(const std::exception& error) {
  note(fmt::format("daftar: {}", printable(error.what())));
  const auto* from_client = dynamic_cast<const client::Error*>(&error);
  if (const std::string_view advice = from_client != nullptr ? advice_for(*from_client, args) : "";
      !advice.empty())
    note(advice);
}

void Context::progress(const std::function<std::string()>& status) {
  if (!invocation.err_is_terminal || client::Steady::now() < next_progress_) return;
  next_progress_ = client::Steady::now() + kProgressInterval;
  showing_progress_ = true;
  invocation.err << std::string{kClearLine} + status();
}

void Context::end_progress() {
  if (std::exchange(showing_progress_, false)) invocation.err << kClearLine;
}

void Context::confirm(std::string_view question, std::string_view plan) {
  if (args.flag(kYes.key())) return;
  invocation.err << plan;
  const std::optional<std::string> answer = ask(fmt::format("{} [y/N] ", printable(question)));
  if (!answer)
    throw Failure("nothing was changed, as nobody answered. To go ahead without being asked, add --yes");
  const std::string_view word = config::trim(*answer);
  if (!config::equal_but_for_case(word, "y") && !config::equal_but_for_case(word, "yes"))
    throw Failure("nothing was changed");
}

std::optional<std::string> Context::ask(std::string_view prompt, bool secret) {
  constexpr std::size_t kLongestAnswer = 4096;
  const bool typed = ::isatty(invocation.in) == 1;
  const Signals signals;  // So that Ctrl-C leaves the terminal as it was.
  std::optional<Unechoed> unechoed;
  if (typed && secret) unechoed.emplace(invocation.in);
  if (typed || !secret) invocation.err << prompt << std::flush;

  std::string line;
  char letter = 0;
  while (client::await_readable(std::array{invocation.in, signals.descriptor()}, client::Deadline::max())) {
    if (signals.stopping() || ::read(invocation.in, &letter, 1) != 1 || letter == '\n') break;
    if (line.size() == kLongestAnswer)
      throw Failure(fmt::format("the answer is over {} bytes long", kLongestAnswer));
    line += letter;
  }
  if (typed ? letter != '\n' : !secret) invocation.err << '\n';
  if (signals.stopping()) throw Failure("interrupted; nothing was changed");
  if (line.ends_with('\r')) line.pop_back();
  return line.empty() && letter != '\n' ? std::nullopt : std::optional{line};
}

int act_on_rows(Context& context, Table table, const std::function<void(std::size_t)>& act) {
  int status = EXIT_SUCCESS;
  table.headings.emplace_back("STATUS");
  for (std::size_t i = 0; i < table.rows.size(); ++i) {
    context.progress([&] { return fmt::format("{} of {}", i, table.rows.size()); });
    try {
      act(i);
      table.rows[i].emplace_back("OK");
    } catch (const client::Refused& refused) {
      context.complain(refused);
      table.rows[i].emplace_back(client::error_name(refused.code));
      status = EXIT_FAILURE;
    }
  }
  context.print(table);
  return status;
}

int act_on_each(Context& context, Heading heading, const std::vector<std::string>& names,
                const std::function<void(const std::string&)>& act) {
  Table table{{heading}};
  for (const std::string& name : names) table.rows.emplace_back().emplace_back(name);
  return act_on_rows(context, std::move(table), [&](std::size_t row) { act(names[row]); });
}

bool note_dry_run(Context& context) {
  const bool dry = context.args.flag(kDryRun.key());
  if (dry) context.note("This is a dry run: nothing is changed.");
  return dry;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

Timestamp wall_time() {
  return std::chrono::duration_cast<Millis>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace daftar::cli
