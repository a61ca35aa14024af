#include "daftar/net/lane.h"

#include <gtest/gtest.h>

#include <thread>

#include "support/simulation.h"

namespace daftar::net {
namespace {

// Its executors run only when told to, so that a test sees which of them got a task.
class LaneTest : public ::testing::Test {
 protected:
  LaneTest() {
    lane_.lend_to_loops_while([this] { return quick_; });
    lane_.visit(first_.loop());
  }

  void post() {
    lane_.post([this] { ++runs_; });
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
  Lane lane_{thread_.loop()};
  bool quick_ = true;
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
  quick_ = false;
  EXPECT_FALSE(runs_on(first_));
  EXPECT_TRUE(runs_on_thread());
}

TEST_F(LaneTest, TheSuccessorOfASlowTaskGoesToTheThread) {
  lane_.post([this] {
    quick_ = false;
    post();
  });
  EXPECT_FALSE(runs_on(first_));
  EXPECT_TRUE(runs_on_thread());
}

}  // namespace
}  // namespace daftar::net
