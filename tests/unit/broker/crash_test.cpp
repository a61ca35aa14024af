#include <gmock/gmock.h>

#include <cstdlib>

#include "crash_run.h"

namespace daftar::testing {
namespace {

constexpr int kCutsPerSeed = 10;

std::uint64_t from_environment(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): there is one thread.
  return text == nullptr ? otherwise : std::stoull(text);
}

// What went wrong, if anything did.
std::string run_seed(std::uint64_t seed, CrashCoverage& coverage,
                     const std::function<bool(const std::string&)>& unsynced = {}) {
  try {
    CrashRun run{seed, coverage};
    if (unsynced) run.disk().ignore_syncs(unsynced);
    run.run(kCutsPerSeed);
    return {};
  } catch (const std::exception& failure) {
    return failure.what();
  }
}

TEST(PowerCuts, NothingAcknowledgedIsLostOrDoubled) {
  const std::uint64_t first = from_environment("CRASH_FIRST_SEED", 1);
  const std::uint64_t count = from_environment("CRASH_SEEDS", 150);
  CrashCoverage met;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    ASSERT_EQ(run_seed(seed, met), "") << "replay it with CRASH_FIRST_SEED=" << seed << " CRASH_SEEDS=1";
  }
  fmt::print("{} power cuts and {} kills, {} of them during recovery; {} batches acknowledged\n",
             met.power_cuts, met.kills, met.cuts_during_recovery, met.acknowledged_batches);
  if (count < 100) return;
  EXPECT_GE(met.power_cuts, 1000);
  EXPECT_THAT((std::vector{met.cuts_during_recovery, met.kills, met.acknowledged_batches,
                           met.refused_for_space, met.committed_transactions, met.topics_deleted,
                           met.logs_with_expired_records, met.logs_with_compaction_gaps}),
              ::testing::Each(::testing::Gt(50)));
}

class SyncTakenOut : public ::testing::TestWithParam<const char*> {};

TEST_P(SyncTakenOut, IsNoticed) {
  const ::testing::Matcher<const std::string&> path = ::testing::MatchesRegex(GetParam());
  CrashCoverage met;
  for (std::uint64_t seed = 1; seed <= 100; ++seed) {
    if (!run_seed(seed, met, [&](const std::string& each) { return path.Matches(each); }).empty()) return;
  }
  FAIL() << "a thousand power cuts found nothing wrong";
}

// The journal, segments, compaction's output, the checkpoint, a log's directory and the data directory.
INSTANTIATE_TEST_SUITE_P(Each, SyncTakenOut,
                         ::testing::Values("journal.*", ".*[.]log", ".*[.]cleaned", "checkpoint.*",
                                           ".*-[0-9]+", "^$"));

}  // namespace
}  // namespace daftar::testing
