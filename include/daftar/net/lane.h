#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "daftar/base/environment.h"

namespace daftar::net {

// Runs tasks that wait on the disk, one at a time. One that promises to be quick is run by the first event
// loop to end its turn, since waking a thread and being woken by it would cost nearly as much again. The rest
// run on `thread`. A task may be posted only when the one before it has begun.
class Lane final : public Executor {
 public:
  explicit Lane(Executor& thread) : thread_(thread) {}

  // No loop runs a task until this has been called, which must be before they start.
  void lend_to_loops_while(std::function<bool()> quick) { quick_ = std::move(quick); }
  // Each loop calls this on its own thread, after each of its tasks.
  void visit(Executor& loop);

  void post(Task task) override;
  void post_after(Millis delay, Task task) override;

 private:
  void claim();
  Task alone(Task task);

  Executor& thread_;
  std::function<bool()> quick_ = [] { return false; };
  std::mutex running_;
  std::atomic<bool> offered_ = false;
  Task offer_;  // Belongs to whoever clears `offered_`.
};

}  // namespace daftar::net
