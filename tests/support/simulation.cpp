#include "support/simulation.h"

#include <algorithm>

namespace daftar::testing {

void Simulation::Lane::post_after(Millis delay, Task task) {
  simulation->timers_.emplace(simulation->now_ + delay, std::pair{this, std::move(task)});
}

bool Simulation::step() {
  const std::size_t first = below(lanes_.size());
  for (std::size_t i = 0; i < lanes_.size(); ++i) {
    auto& ready = lanes_[(first + i) % lanes_.size()].ready;
    if (ready.empty()) continue;
    const Task task = std::move(ready.front());
    ready.pop_front();
    task();
    return true;
  }
  return false;
}

void Simulation::settle() {
  while (step()) {
  }
}

void Simulation::advance(Millis duration) {
  const Instant until = now_ + duration;
  settle();
  while (!timers_.empty() && timers_.begin()->first <= until) {
    auto due = timers_.extract(timers_.begin());
    now_ = std::max(now_, due.key());
    due.mapped().first->post(std::move(due.mapped().second));
    settle();
  }
  now_ = until;
}

}  // namespace daftar::testing
