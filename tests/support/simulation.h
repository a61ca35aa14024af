#pragma once

#include <deque>
#include <map>
#include <random>

#include "daftar/base/environment.h"

namespace daftar::testing {

// Threads, time and chance on one thread, from a seed. Nothing runs, and no time passes, until a test says
// so.
class Simulation final : public Clock, public Random {
 public:
  static constexpr Timestamp kStart = 1'800'000'000'000;

  explicit Simulation(std::uint64_t seed = 1, Timestamp start = kStart) : random_(seed), start_(start) {}

  Environment environment() { return {*this, *this, lanes_[0], lanes_[1], lanes_[2]}; }
  Executor& loop() { return lanes_[3]; }  // Stands in for a connection's event loop.

  Timestamp wall() const override { return start_ + now_.time_since_epoch().count(); }
  Instant now() const override { return now_; }
  std::uint64_t next() override { return random_(); }
  std::uint64_t below(std::uint64_t bound) { return next() % bound; }

  // Runs the oldest task of an executor picked at random. False if none has one.
  bool step();
  // Runs tasks until none is ready.
  void settle();
  // Lets time pass, settling at each timer on the way.
  void advance(Millis duration);

 private:
  struct Lane final : Executor {
    explicit Lane(Simulation* owner) : simulation(owner) {}
    void post(Task task) override { ready.push_back(std::move(task)); }
    void post_after(Millis delay, Task task) override;

    Simulation* simulation;
    std::deque<Task> ready;
  };

  std::mt19937_64 random_;
  Timestamp start_;
  Instant now_{};
  std::array<Lane, 4> lanes_{Lane{this}, Lane{this}, Lane{this}, Lane{this}};
  std::multimap<Instant, std::pair<Lane*, Task>> timers_;
};

}  // namespace daftar::testing
