#include "daftar/net/lane.h"

#include <gtest/gtest.h>

#include <thread>

#include "support/simulation.h"

namespace daftar::net {
namespace {

using namespace std::chrono_literals;

// Its executors run only when told to, so that a test sees which of them got a task.
class LaneTest : public ::testing::Test {
 protected:
  LaneTest() {
    lane_.lend_to_loops_while([this] { return small_; });
    lane_.visit(first_.loop());
  }

  void post(std::chrono::microseconds lasting = 1us) {
    lane_.post([this, lasting] {
      now_ += lasting;
      ++runs_;
    });
  }

  // Whether a task ran in that loop's next turn.
  bool runs_on(testing::Simulation& loop) {
    const int before = runs_;
    lane_.visit(loop.loop());
    loop.settle();
    return runs_ > before;
  }

  bool runs_on_thread() {
    const int before = runs_;
    thread_.settle();
    return runs_ > before;
  }

  testing::Simulation thread_;
  testing::Simulation first_;
  testing::Simulation second_;
  Lane::Steady::time_point now_;
  Lane lane_{thread_.loop(), [this] { return now_; }};
  bool small_ = true;
  int runs_ = 0;
};

TEST_F(LaneTest, TheFirstLoopToEndItsTurnRunsATask) {
  post();
  EXPECT_FALSE(runs_on_thread());
  EXPECT_TRUE(runs_on(second_));
  EXPECT_FALSE(runs_on(first_));
}

TEST_F(LaneTest, ATaskFromAnyOtherThreadNeedsNoLoop) {
  std::jthread{[this] { post(); }}.join();
  EXPECT_TRUE(runs_on_thread());
}

TEST_F(LaneTest, ATaskThatHasGrownLargeMeanwhileGoesToTheThread) {
  post();
  small_ = false;
  EXPECT_FALSE(runs_on(first_));
  EXPECT_TRUE(runs_on_thread());
}

TEST_F(LaneTest, ASlowDiskHoldsUpALoopOnlyOnce) {
  post(10ms);
  EXPECT_TRUE(runs_on(first_));
  for (int i = 0; i < 50; ++i) {
    post(i % 2 == 0 ? 1us : 1ms);  // The writer looks for more work after each round.
    EXPECT_FALSE(runs_on(first_));
    EXPECT_TRUE(runs_on_thread());
  }
}

TEST_F(LaneTest, LoopsTakeOverAgainWhenTheDiskIsQuick) {
  post(10ms);
  EXPECT_TRUE(runs_on(first_));
  for (int i = 0; i < 20; ++i) {
    post();
    runs_on(first_);
    runs_on_thread();
  }
  post();
  EXPECT_TRUE(runs_on(first_));
}

}  // namespace
}  // namespace daftar::net
