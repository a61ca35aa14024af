#include "daftar/base/memory_budget.h"

#include <gmock/gmock.h>

#include <deque>

#include "support/simulation.h"

namespace daftar {
namespace {

class Leases : public ::testing::Test {
 protected:
  void await(MemoryLease& lease, std::size_t bytes, char name) {
    ASSERT_FALSE(lease.take(bytes));
    lease.await(bytes, simulation.loop(), [this, name] { woken += name; });
  }
  std::string settled() {
    simulation.settle();
    return woken;
  }

  Leases() {
    for (MemoryLease* known : {&a, &b, &c}) {
      known->set(1);
      known->set(0);
    }
  }

  testing::Simulation simulation;
  MemoryShare share{100};
  MemoryLease a{share}, b{share}, c{share};
  std::string woken;
};

TEST_F(Leases, WaitInOrderAndAreNotOvertaken) {
  ASSERT_TRUE(a.take(60));
  await(b, 95, 'b');
  await(c, 10, 'c');  // It would fit.
  EXPECT_TRUE(a.in_the_way());
  EXPECT_EQ(settled(), "");

  a.set(0);
  EXPECT_EQ(settled(), "b");
  EXPECT_TRUE(b.take(95));
  EXPECT_FALSE(c.take(10));
  b.set(0);
  EXPECT_EQ(settled(), "bc");
}

TEST_F(Leases, OneAloneMayPassTheLimit) {
  EXPECT_TRUE(a.take(50));
  EXPECT_TRUE(a.take(500));
  EXPECT_FALSE(a.in_the_way());
  EXPECT_FALSE(b.take(1));
}

TEST_F(Leases, TwoThatBothWantMoreDoNotDeadlock) {
  ASSERT_TRUE(a.take(50) && b.take(50));
  await(a, 80, 'a');
  await(b, 80, 'b');
  EXPECT_EQ(settled(), "a");
}

TEST_F(Leases, OneThatGoesAwayLeavesItsPlaceOrItsGrantToTheNext) {
  ASSERT_TRUE(a.take(60));
  await(b, 95, 'b');
  await(c, 10, 'c');
  b.set(0);
  EXPECT_EQ(settled(), "c");
  c.set(0);
  EXPECT_EQ(share.used(), 60U);
}

TEST_F(Leases, AWorkingClientDoesNotWaitBehindACrowdOfNewcomers) {
  ASSERT_TRUE(a.take(100));
  std::deque<MemoryLease> crowd;
  for (int i = 0; i < 20; ++i) await(crowd.emplace_back(share), 25, '.');
  await(b, 50, 'b');
  a.set(0);
  EXPECT_EQ(settled(), ".b.");
  b.set(0);
  await(c, 50, 'c');
  EXPECT_EQ(settled(), ".b.c");
}

}  // namespace
}  // namespace daftar
