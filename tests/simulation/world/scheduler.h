#pragma once

#include <array>
#include <deque>
#include <exception>
#include <map>

#include "world/dice.h"
#include "world/tally.h"

namespace daftar::sim {

// When something happened. No two have the same tick.
struct Moment {
  std::uint64_t tick = 0;
  Instant steady{};
  Timestamp wall = 0;
  int life = 0;   // How many of the broker's processes had ended.
  int jumps = 0;  // How often the wall clock had been set.
};

// Time, and who runs next. The broker's threads run in any order, stall, and are preempted in the middle of
// tasks. Clients go before them all, so a client hears a reply at the moment that it is sent.
class Scheduler final : public Clock {
 public:
  static constexpr int kLoops = 2;

  // `halt` is called as soon as a task throws, since a preempted one has yet to be run to its end.
  Scheduler(Dice& dice, Tally& tally, Task halt);

  Timestamp wall() const override { return now_.time_since_epoch().count() + wall_at_zero_; }
  Instant now() const override { return now_; }
  Moment moment() { return {++ticks_, now_, wall(), life_, jumps_}; }
  Timestamp highest_wall() const { return std::max(highest_wall_, wall()); }
  void set_wall(Timestamp wall);

  Environment environment() { return {*this, dice_, lanes_[kTimers], lanes_[kJournal], lanes_[kWorkers]}; }
  Executor& loop(int index) { return lanes_.at(kFirstLoop + index); }
  Executor& clients() { return lanes_[kClients]; }
  // Its tasks run only while no other is half-way.
  Executor& supervisor() { return lanes_[kSupervisor]; }

  // Runs one task, or lets time pass until there is one. Throws what a task throws.
  void step();
  // Of a process that has ended.
  void drop_broker_tasks();
  void end_life() { ++life_; }

  void stall_a_thread(Millis duration);
  // Calls `strike` inside the next task whose changes go into two rounds of the journal, before the second.
  void ambush(Task strike) { ambush_ = std::move(strike); }

 private:
  enum : std::size_t {
    kClients,
    kSupervisor,
    kTimers,
    kJournal,
    kWorkers,
    kFirstLoop,
    kLanes = kFirstLoop + kLoops
  };

  struct Lane final : Executor {
    void post(Task task) override;
    void post_after(Millis delay, Task task) override;

    Scheduler* owner = nullptr;
    std::deque<Task> ready;
    Instant stalled_until{};
  };

  // The broker's task that the main thread is in.
  struct Running {
    Lane* lane = nullptr;
    int fuse = 0;  // It is preempted at that point from now. Zero is never.
    int rounds = 0;
    bool preempted = false;
  };

  bool may_run(const Lane& lane) const;
  Lane* choose();
  Instant next_event() const;
  void move_to(Instant time);
  void run_next_of(Lane& lane);
  void journal_woken();
  void at_point();
  void run_others();

  Dice& dice_;
  Tally& tally_;
  Task halt_;
  const Millis sync_time_ = Millis{dice_.one_of({0, 1, 3, 10})};
  const int preempt_percent_ = dice_.one_of({0, 2, 10});

  Instant now_{};
  Timestamp wall_at_zero_ = 1'800'000'000'000;
  Timestamp highest_wall_ = 0;
  std::uint64_t ticks_ = 0;
  int life_ = 0;
  int jumps_ = 0;

  std::array<Lane, kLanes> lanes_;
  std::multimap<Instant, std::pair<Lane*, Task>> timers_;
  Running running_;
  Task ambush_;
  std::exception_ptr failure_;
};

}  // namespace daftar::sim
