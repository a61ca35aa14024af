#include "daftar/storage/journal.h"

#include <gtest/gtest.h>

#include "support/simulation.h"

namespace daftar::storage {
namespace {

using namespace std::chrono_literals;

class QuickRounds : public ::testing::Test {
 protected:
  QuickRounds() {
    journal_.start(Ticket{1}, [] {});
  }

  // Whether it promised to be quick.
  bool commit(bool sync, std::chrono::nanoseconds lasting, std::uint64_t bytes = 100) {
    JournalPlace place;
    journal_.add({.to = bytes}, sync, place);
    const bool quick = journal_.promises_quick_round();
    journal_.finish(*journal_.take(), lasting);
    return quick;
  }

  testing::Simulation simulation_;
  Journal journal_{simulation_.loop()};
};

TEST_F(QuickRounds, ALargeOneIsNot) {
  EXPECT_TRUE(commit(true, 100us));
  EXPECT_FALSE(commit(true, 100us, kMiB));
}

TEST_F(QuickRounds, ASlowDiskSurprisesOnceHoweverQuickItsUnsyncedWrites) {
  EXPECT_TRUE(commit(true, 5ms));
  for (int i = 0; i < 100; ++i) {
    EXPECT_TRUE(commit(false, 50us));
    if (i % 20 == 0) {
      EXPECT_FALSE(commit(true, 600us));
    }
  }
}

TEST_F(QuickRounds, ResumeWhenTheDiskIsQuickAgain) {
  commit(true, 10ms);
  EXPECT_FALSE(commit(true, 100us));
  for (int i = 0; i < 20; ++i) commit(true, 100us);
  EXPECT_TRUE(commit(true, 100us));
}

}  // namespace
}  // namespace daftar::storage
