#include "daftar/base/memory_budget.h"

#include <utility>

namespace daftar {

bool MemoryShare::fits_newcomer(std::size_t bytes, std::size_t own) const {
  const std::size_t used = used_by_newcomers_;
  return used == own || used + bytes <= limit_ / 2;
}

bool MemoryShare::try_add(std::size_t bytes, std::size_t own, bool known) {
  if (!known && !fits_newcomer(bytes, own)) return false;
  for (std::size_t used = used_; used == own || used + bytes <= limit_;) {
    if (!used_.compare_exchange_weak(used, used + bytes)) continue;
    if (!known) used_by_newcomers_ += bytes;
    return true;
  }
  return false;
}

void MemoryShare::add(std::size_t bytes, bool known) {
  used_ += bytes;
  if (!known) used_by_newcomers_ += bytes;
}

// A waiter is counted before it looks for room, and room is made before looking for waiters, so none is
// missed.
void MemoryShare::give_back(std::size_t bytes, bool known) {
  used_ -= bytes;
  if (!known) used_by_newcomers_ -= bytes;
  if (!contended()) return;
  const std::scoped_lock lock{mutex_};
  serve_waiters();
}

void MemoryShare::serve_waiters() {
  for (;;) {
    const bool newcomer_may = !lines_[0].empty() && fits_newcomer(lines_[0].front()->bytes, 0);
    const bool known = !lines_[1].empty() && (turn_ == 1 || !newcomer_may);
    if (!known && !newcomer_may) return;
    Line& line = lines_.at(known ? 1 : 0);
    Waiter& first = *line.front();
    if (!try_add(first.bytes, 0, known)) return;
    line.pop_front();
    --waiting_;
    turn_ = known ? 0 : 1;
    first.granted = true;
    first.executor->post(std::move(first.granted_task));
  }
}

bool MemoryLease::take(std::size_t bytes) {
  if (waiter_) {
    if (!waiter_->granted) return false;
    leave_line();
  } else if (bytes > bytes_) {
    if (share_.contended() || !share_.try_add(bytes - bytes_, bytes_, known_)) return false;
    bytes_ = bytes;
  }
  return true;
}

void MemoryLease::await(std::size_t bytes, Executor& executor, Task task) {
  if (waiter_) return;
  set(0);
  waiter_ = std::make_unique<MemoryShare::Waiter>();
  waiter_->bytes = bytes;
  waiter_->executor = &executor;
  waiter_->granted_task = std::move(task);
  const std::scoped_lock lock{share_.mutex_};
  MemoryShare::Line& line = share_.lines_.at(known_ ? 1 : 0);
  place_ = line.insert(line.end(), waiter_.get());
  ++share_.waiting_;
  share_.serve_waiters();
}

void MemoryLease::leave_line() {
  const std::scoped_lock lock{share_.mutex_};
  const auto waiter = std::move(waiter_);
  if (waiter->granted) {
    bytes_ = waiter->bytes;
    return;
  }
  share_.lines_.at(known_ ? 1 : 0).erase(place_);
  --share_.waiting_;
  share_.serve_waiters();
}

void MemoryLease::set(std::size_t bytes) {
  if (waiter_) leave_line();
  const std::size_t before = std::exchange(bytes_, bytes);
  if (bytes > before) share_.add(bytes - before, known_);
  if (bytes < before) share_.give_back(before - bytes, known_);
  known_ = known_ || (before > 0 && bytes == 0);
}

}  // namespace daftar
