#include <fmt/core.h>

#include <thread>

#include "commands.h"
#include "context.h"
#include "daftar/config/text.h"

namespace daftar::cli {
namespace {

constexpr Millis kPatience{2000};  // For the connection, and again for the answer.
constexpr Millis kPause{50};

struct Verdict {
  std::string broker;
  std::optional<std::string> failure;
  std::string_view advice;
  bool final = false;  // Whether waiting cannot help.
  std::string cluster_id;
  std::int32_t controller_id = -1;
};

Verdict ask(const Context& context, const client::Options& options, const config::Endpoint& broker) {
  Verdict verdict{.broker = to_string(broker)};
  const Millis patience = context.args.has("--timeout") ? options.timeout : kPatience;
  try {
    const protocol::MetadataResponse reply =
        client::Cluster{{{broker}, options.access, patience}}.metadata(std::vector<std::string>{});
    if (reply.brokers.empty()) verdict.failure = fmt::format("{} knows of no live broker", verdict.broker);
    verdict.cluster_id = reply.cluster_id.value_or("");
    verdict.controller_id = reply.controller_id;
  } catch (const client::Error& error) {
    verdict.failure = error.what();
    verdict.advice = advice_for(error, context.args);
    verdict.final = dynamic_cast<const client::Refused*>(&error) != nullptr;
  }
  return verdict;
}

Verdict ask_until(Context& context, const client::Options& options, client::Deadline deadline) {
  for (;; std::this_thread::sleep_for(kPause)) {
    Verdict verdict;
    for (const config::Endpoint& broker : options.brokers) {
      verdict = ask(context, options, broker);
      if (!verdict.failure) return verdict;
    }
    if (verdict.final || client::Steady::now() >= deadline) return verdict;
    context.progress([&] { return fmt::format("waiting for {}", verdict.broker); });
  }
}

int check_health(Context& context) {
  const client::Options options = connection_options(context.args);
  const Verdict verdict =
      ask_until(context, options, client::Steady::now() + context.args.duration("--wait"));
  if (context.json() && verdict.failure) {
    context.print(Facts{{"HEALTHY", false}, {"BROKER", verdict.broker}, {"ERROR", *verdict.failure}});
  } else if (context.json()) {
    context.print(Facts{{"HEALTHY", true},
                        {"BROKER", verdict.broker},
                        {"CLUSTER-ID", verdict.cluster_id},
                        {"CONTROLLER-ID", verdict.controller_id}});
  } else if (verdict.failure) {
    context.note(fmt::format("not healthy: {}. {}", *verdict.failure, verdict.advice));
  } else {
    context.write(fmt::format("healthy: {} answers for cluster {}\n", verdict.broker,
                              config::quote(verdict.cluster_id)));
  }
  return verdict.failure ? EXIT_FAILURE : EXIT_SUCCESS;
}

}  // namespace

Commands health_commands() {
  return {{.name = "health",
           .summary = "Succeed if the broker answers a request",
           .details = "Unless --timeout is given, each try waits 2s.",
           .example = "daftar health --brokers localhost:9092 --wait 30s",
           .options = {{"--wait", "DURATION", "Keep trying for this long", "0s"}},
           .run = check_health}};
}

}  // namespace daftar::cli
