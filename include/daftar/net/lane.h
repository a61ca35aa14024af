#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>

#include "daftar/base/environment.h"

namespace daftar::net {

// Runs tasks that wait on the disk, one at a time. While they are small and quick, the first event loop to
// end its turn runs them, since waking a thread and being woken by it would cost nearly as much again. The
// rest run on `thread`. A task may be posted only when the one before it has begun.
class Lane final : public Executor {
 public:
  using Steady = std::chrono::steady_clock;
  static constexpr std::chrono::microseconds kQuick{500};

  explicit Lane(Executor& thread, std::function<Steady::time_point()> now = Steady::now)
      : thread_(thread), now_(std::move(now)) {}

  // No loop runs a task until this has been called, which must be before they start.
  void lend_to_loops_while(std::function<bool()> small) { small_ = std::move(small); }
  // Each loop calls this on its own thread, after each of its tasks.
  void visit(Executor& loop);

  void post(Task task) override;
  void post_after(Millis delay, Task task) override;

 private:
  void claim();
  Task timed(Task task);
  void run(const Task& task);

  Executor& thread_;
  std::function<Steady::time_point()> now_;
  std::function<bool()> small_ = [] { return false; };
  std::mutex running_;
  std::atomic<Steady::duration> slowest_lately_{};
  std::atomic<bool> offered_ = false;
  Task offer_;  // Belongs to whoever clears `offered_`.
};

}  // namespace daftar::net
