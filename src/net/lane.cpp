#include "daftar/net/lane.h"

#include <algorithm>
#include <utility>

namespace daftar::net {
namespace {

thread_local bool on_a_loop = false;
thread_local bool claim_posted = false;

}  // namespace

void Lane::post(Task task) {
  if (!on_a_loop || slowest_lately_.load() >= kQuick || !small_())
    return thread_.post(timed(std::move(task)));
  offer_ = std::move(task);
  offered_ = true;
}

void Lane::post_after(Millis delay, Task task) { thread_.post_after(delay, timed(std::move(task))); }

// The claim goes behind what the loop has ready, so that those requests share the task.
void Lane::visit(Executor& loop) {
  on_a_loop = true;
  if (offered_ && !std::exchange(claim_posted, true)) loop.post([this] { claim(); });
}

void Lane::claim() {
  claim_posted = false;
  if (!offered_.exchange(false)) return;
  Task task = std::exchange(offer_, {});
  small_() ? run(task) : thread_.post(timed(std::move(task)));
}

Task Lane::timed(Task task) {
  return [this, posted = std::move(task)] { run(posted); };
}

void Lane::run(const Task& task) {
  const std::scoped_lock lock{running_};
  const Steady::time_point began = now_();
  task();
  slowest_lately_ = std::max(now_() - began, slowest_lately_.load() * 3 / 4);
}

}  // namespace daftar::net
