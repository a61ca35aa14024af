// The whole broker on a simulated disk, clock and network, replayed from a seed. docs/testing.md describes
// it.

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <optional>
#include <random>

#include "daftar/base/log.h"
#include "run.h"

namespace daftar::sim {
namespace {

using std::chrono::steady_clock;

// After so many, every kind of event must have come about.
constexpr std::uint64_t kEnoughSeeds = 100;

struct Options {
  std::optional<std::uint64_t> seed;
  std::optional<std::uint64_t> seeds;
  std::optional<unsigned> seconds;
  bool keep_going = false;
  bool trace = false;
};

bool replays_exactly(std::uint64_t seed, const Tally& first) {
  Tally again;
  if (run_seed(seed, again) && again.digest == first.digest) return true;
  fmt::print(stderr, "a second run of the seed went differently\n");
  return false;
}

bool report(const Tally& total, std::uint64_t seeds) {
  bool met_all = true;
  for (std::size_t event = 0; event < kEventNames.size(); ++event) {
    fmt::print("{:>12} {}\n", total.events[event], kEventNames[event]);
    met_all = met_all && total.events[event] > 0;
  }
  if (met_all || seeds < kEnoughSeeds) return true;
  fmt::print(stderr, "some of these never came about, so the simulation proves less than it should\n");
  return false;
}

int simulate(const Options& options, const char* program) {
  logging::set_level(options.trace ? logging::Level::kDebug : logging::Level::kOff);
  const std::uint64_t first = options.seed.value_or(std::uint64_t{std::random_device{}()} << 20);
  const std::uint64_t most = options.seeds.value_or(options.seconds ? UINT64_MAX : 1);
  const auto deadline = options.seconds ? steady_clock::now() + std::chrono::seconds{*options.seconds}
                                        : steady_clock::time_point::max();
  Tally total;
  std::uint64_t played = 0;
  std::uint64_t failed = 0;
  for (; played < most && steady_clock::now() < deadline; ++played) {
    const std::uint64_t seed = first + played;
    Tally tally;
    const bool checks_replay = most > 1 && played % 50 == 0;
    if (!run_seed(seed, tally) || (checks_replay && !replays_exactly(seed, tally))) {
      fmt::print(stderr, "FAILED; replay it with: {} --seed {} --trace\n", program, seed);
      ++failed;
      if (!options.keep_going) return EXIT_FAILURE;
    }
    for (std::size_t event = 0; event < total.events.size(); ++event)
      total.events[event] += tally.events[event];
  }
  fmt::print("{} of {} seeds passed, from {} on\n", played - failed, played, first);
  return report(total, played) && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace daftar::sim

int main(int argc, char** argv) try {
  daftar::sim::Options options;
  CLI::App app{"Runs the broker through simulated faults, and checks all that it promises."};
  app.add_option("--seed", options.seed, "The first seed (default: a fresh one)");
  app.add_option("--seeds", options.seeds,
                 "How many to play (default: one, or as many as there is time for)");
  app.add_option("--seconds", options.seconds, "Begin no seed after this long");
  app.add_flag("--keep-going", options.keep_going, "Go on after a seed has failed");
  app.add_flag("--trace", options.trace, "Print the broker's log, the faults and what clients do");
  CLI11_PARSE(app, argc, argv);
  return daftar::sim::simulate(options, argv[0]);
} catch (const std::exception& failure) {
  fmt::print(stderr, "{}\n", failure.what());
  return EXIT_FAILURE;
}
