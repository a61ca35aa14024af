#include "daftar/net/lane.h"

#include <utility>

namespace daftar::net {
namespace {

thread_local bool on_a_loop = false;
thread_local bool claim_posted = false;

}  // namespace

void Lane::post(Task task) {
  if (!on_a_loop || !quick_()) return thread_.post(alone(std::move(task)));
  offer_ = std::move(task);
  offered_ = true;
}

void Lane::post_after(Millis delay, Task task) { thread_.post_after(delay, alone(std::move(task))); }

// The claim goes behind what the loop has ready, so that those requests share the task.
void Lane::visit(Executor& loop) {
  on_a_loop = true;
  if (offered_ && !std::exchange(claim_posted, true)) loop.post([this] { claim(); });
}

void Lane::claim() {
  claim_posted = false;
  if (!offered_.exchange(false)) return;
  Task task = std::exchange(offer_, {});
  const std::scoped_lock lock{running_};
  quick_() ? task() : thread_.post(alone(std::move(task)));
}

Task Lane::alone(Task task) {
  return [this, posted = std::move(task)] {
    const std::scoped_lock lock{running_};
    posted();
  };
}

}  // namespace daftar::net
