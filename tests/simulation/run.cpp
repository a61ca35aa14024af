#include "run.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

#include "cast.h"
#include "daftar/base/log.h"
#include "world/faults.h"

namespace daftar::sim {
namespace {

constexpr Millis kStorm{12'000};
constexpr Millis kLongestCalm{120'000};
constexpr unsigned kMostRealSeconds = 600;

// The verdicts are reached twice, with a power cut between, so that what they saw is known to last.
Story<> direct(Stage& stage, std::string& awaited) {
  World& world = stage.world;
  co_await cause_faults(world, kStorm);
  while (!(awaited = world.unfinished()).empty()) co_await world.sleep(Millis{100});
  for (int round = 0; round < 2; ++round) {
    if (round > 0) world.host.cut_power();
    for (const Stage::Verdict& verdict : stage.verdicts) {
      logging::info("sim: awaiting {}", awaited = verdict.awaits);
      Story<> reaching = verdict.reach();
      co_await reaching;
    }
  }
  std::_Exit(EXIT_SUCCESS);
}

[[noreturn]] void play(std::uint64_t seed, Tally& tally) {
  alarm(kMostRealSeconds);
  World world{seed, tally};
  Stage stage{world};
  const Cast cast{stage};
  std::string awaited;
  world.spawn(direct(stage, awaited));
  while (world.clock().now() < Instant{kStorm + kLongestCalm}) world.host.step();
  fail(fmt::format("long after the faults have stopped, the run still waits for {}", awaited));
}

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

}  // namespace

void fail(std::string_view why) {
  fmt::print(stderr, "{}\n", why);
  std::_Exit(EXIT_FAILURE);
}

bool run_seed(std::uint64_t seed, Tally& tally) {
  void* shared = mmap(nullptr, sizeof tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  checked(shared == MAP_FAILED ? -1 : 0, "mmap");
  Tally& counted = *new (shared) Tally;
  const pid_t child = checked(fork(), "fork");
  if (child == 0) play(seed, counted);
  int status = 0;
  checked(waitpid(child, &status, 0), "waitpid");
  tally = counted;
  munmap(shared, sizeof tally);
  if (WIFSIGNALED(status))
    fmt::print(
        stderr, "the broker {}\n",
        WTERMSIG(status) == SIGALRM ? "hangs" : fmt::format("died of SIG{}", sigabbrev_np(WTERMSIG(status))));
  return status == 0;
}

}  // namespace daftar::sim
