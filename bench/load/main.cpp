#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <array>
#include <csignal>
#include <cstdio>
#include <exception>

#include "workloads.h"

namespace daftar::load {
namespace {

std::string json_number(const std::optional<Seconds>& time) {
  return time ? fmt::format("{:.7f}", time->count()) : "null";
}

void print(const Measurement& result) {
  const std::string p99 = result.p99_latency
                              ? fmt::format(R"(, "p99_latency_seconds": {})", json_number(result.p99_latency))
                              : "";
  fmt::print(R"({{"rate": {:.1f}, "unit": "{}", "work": {:.1f}, "seconds": {}, "broker_cpu_seconds": {}, )"
             R"("load_cpu_seconds": {}, "median_latency_seconds": {}{}}})"
             "\n",
             result.work / result.elapsed.count(), result.unit, result.work, json_number(result.elapsed),
             json_number(result.broker_cpu), json_number(result.load_cpu), json_number(result.median_latency),
             p99);
}

std::string check_config(const std::string& config) {
  return config.find('=') == std::string::npos ? fmt::format("{} is not KEY=VALUE", config) : "";
}

int run(int argc, char** argv) {
  Plan plan{.target = {.host = "127.0.0.1"}};
  std::string workload;
  double seconds = plan.duration.count();
  std::vector<std::string> configs;
  client::TlsFiles tls;

  CLI::App app{
      "Runs one workload on a lone broker, in a topic of its own, and prints what it measured as JSON."};
  app.add_option("workload", workload, "See docs/benchmarks.md")
      ->required()
      ->check(CLI::IsMember(workloads()));
  app.add_option("--host", plan.target.host, "The broker's host")->capture_default_str();
  app.add_option("--port", plan.target.port, "The broker's port")->required();
  CLI::Option* ca = app.add_option("--tls-ca", tls.ca, "Use TLS, and trust this PEM file");
  app.add_option("--tls-cert", tls.cert, "The load's certificate and its key, in one PEM file")->needs(ca);
  app.add_option("--seconds", seconds, "How long the timed part lasts")
      ->capture_default_str()
      ->check(CLI::Range(0.001, 3600.0));
  app.add_option("--config", configs, "A topic config, as KEY=VALUE")
      ->allow_extra_args(false)
      ->check(check_config);
  app.add_option("--broker-pid", plan.broker_pid, "The process whose CPU time to report")
      ->check(CLI::PositiveNumber);
  app.add_flag("--pause", plan.pause, "At each end of the timed part, print an empty line and wait for one");
  const std::array particular{
      app.add_option("--rate", plan.rate, "Produce this many of the workload's units a second"),
      app.add_option("--partitions", plan.partitions, "Produce to this many"),
      app.add_option("--connections", plan.connections, "Produce on this many"),
      app.add_option("--groups", plan.groups, "Commit for this many"),
      app.add_option("--backlog", plan.backlog_megabytes, "The MB to store before producing or replaying")};
  for (CLI::Option* option : particular) option->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);

  const Workload& chosen = workloads().at(workload);
  for (const CLI::Option* option : particular) {
    if (option->count() > 0 && !chosen.options.contains(option->get_name()))
      throw std::runtime_error(fmt::format("{} does not apply to {}", option->get_name(), workload));
  }

  std::signal(SIGPIPE, SIG_IGN);
  if (tls.ca) plan.target.tls = std::make_shared<client::Tls>(tls);
  plan.duration = Seconds{seconds};
  for (const std::string& config : configs) {
    const std::size_t equals = config.find('=');
    plan.topic_configs.emplace_back(config.substr(0, equals), config.substr(equals + 1));
  }
  print(chosen.run(plan));
  return 0;
}

}  // namespace
}  // namespace daftar::load

int main(int argc, char** argv) {
  try {
    return daftar::load::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "daftar-load: %s\n", error.what());
    return 1;
  }
}
