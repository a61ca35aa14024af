#include <algorithm>
#include <cstdlib>
#include <thread>

#include "commands.h"
#include "daftar/client/connection.h"
#include "daftar/config/text.h"
#include "daftar/config/units.h"
#include "daftar/protocol/metadata.h"
#include "json.h"

namespace daftar::cli {
namespace {

using Steady = std::chrono::steady_clock;

constexpr Millis kPatience{2000};  // For the connection, and again for the answer.
constexpr Millis kPause{50};
constexpr std::chrono::seconds kLongestWait = std::chrono::days{1};

struct Verdict {
  std::string broker;
  std::optional<std::string> failure;
  std::string cluster_id;
  std::int32_t controller_id = -1;
};

std::string named_brokers(const Invocation& invocation, const HealthOptions& options) {
  if (options.brokers) return *options.brokers;
  const std::string prefix = fmt::format("{}=", config::kBrokersVariable);
  for (const std::string& entry : invocation.environment) {
    if (entry.starts_with(prefix) && entry != prefix) return entry.substr(prefix.size());
  }
  return to_string(config::ServerConfig{}.listeners.front().bind);
}

// Like a client's bootstrap list, it may name several.
Result<std::vector<config::Endpoint>> parse_brokers(std::string_view list) {
  std::vector<std::string_view> items = config::split_list(list);
  if (items.empty()) items.push_back(list);
  std::vector<config::Endpoint> endpoints;
  for (const std::string_view item : items) {
    const Result<config::Endpoint> endpoint = config::parse_endpoint(item);
    if (!endpoint) return refusal_of(endpoint);
    endpoints.push_back(*endpoint);
  }
  return endpoints;
}

// A bare number counts seconds.
std::optional<Millis> parse_wait(std::string_view text) {
  const bool bare = text.find_first_not_of("0123456789.") == std::string_view::npos;
  const auto millis =
      config::parse_quantity(fmt::format("{}{}", text, bare ? "s" : ""), {config::Measure::kTime});
  if (!millis || *millis < 0 || Millis{*millis} > kLongestWait) return std::nullopt;
  return Millis{*millis};
}

Verdict ask(const config::Endpoint& broker) {
  Verdict verdict{.broker = to_string(broker)};
  try {
    protocol::MetadataRequest no_topics;
    no_topics.topics.emplace();
    const protocol::MetadataResponse reply =
        client::Connection{broker.host, broker.port, kPatience}.call(no_topics);
    if (reply.brokers.empty()) verdict.failure = fmt::format("{} knows of no live broker", verdict.broker);
    verdict.cluster_id = reply.cluster_id.value_or("");
    verdict.controller_id = reply.controller_id;
  } catch (const client::Error& error) {
    verdict.failure = error.what();
  }
  return verdict;
}

Verdict ask_until(const std::vector<config::Endpoint>& brokers, Steady::time_point deadline) {
  for (;; std::this_thread::sleep_for(kPause)) {
    Verdict verdict;
    for (const config::Endpoint& broker : brokers) {
      verdict = ask(broker);
      if (!verdict.failure) return verdict;
    }
    if (Steady::now() >= deadline) return verdict;
  }
}

void report(const Invocation& invocation, const Verdict& verdict, bool json) {
  if (json && verdict.failure) {
    print(invocation.out, {{"healthy", false}, {"broker", verdict.broker}, {"error", *verdict.failure}});
  } else if (json) {
    print(invocation.out, {{"healthy", true},
                           {"broker", verdict.broker},
                           {"cluster_id", verdict.cluster_id},
                           {"controller_id", verdict.controller_id}});
  } else if (verdict.failure) {
    invocation.err << "not healthy: " << *verdict.failure
                   << ". Start a broker with `daftar serve`, or name another with --brokers.\n";
  } else {
    invocation.out << fmt::format("healthy: {} answers for cluster {}\n", verdict.broker,
                                  config::quote(verdict.cluster_id));
  }
}

}  // namespace

int check_health(const Invocation& invocation, const HealthOptions& options) {
  const auto brokers = parse_brokers(named_brokers(invocation, options));
  if (!brokers) {
    invocation.err << (options.brokers ? "--brokers" : config::kBrokersVariable) << ": "
                   << brokers.error().message << '\n';
    return kUsageError;
  }
  const std::optional<Millis> wait = parse_wait(options.wait);
  if (!wait) {
    invocation.err << "--wait: " << config::quote(options.wait)
                   << " is not a time of up to 1d, such as 30s\n";
    return kUsageError;
  }
  const Verdict verdict = ask_until(*brokers, Steady::now() + *wait);
  report(invocation, verdict, options.json);
  return verdict.failure ? EXIT_FAILURE : EXIT_SUCCESS;
}

}  // namespace daftar::cli
