#include "daftar/storage/journal.h"

#include <algorithm>
#include <utility>

namespace daftar::storage {

Journal::Together::Together(Journal& journal) : journal_(journal) {
  const std::scoped_lock lock{journal_.mutex_};
  ++journal_.holds_;
}

Journal::Together::~Together() {
  std::unique_lock lock{journal_.mutex_};
  --journal_.holds_;
  journal_.wake_writer(std::move(lock));
}

void Journal::start(Ticket next, Task write) {
  open_.ticket = next;
  committed_ = Ticket{raw(next) - 1};
  write_ = std::move(write);
}

void Journal::wake_writer(std::unique_lock<std::mutex> lock) {
  if (writing_ || holds_ > 0 || !has_work()) return;
  writing_ = true;
  lock.unlock();
  writer_.post(write_);
}

Ticket Journal::add(Change change, bool sync, JournalPlace& place) {
  const std::uint64_t bytes = change.to - change.from;
  std::unique_lock lock{mutex_};
  open_.sync |= sync;
  open_.bytes += bytes;
  queued_bytes_ += bytes;

  Change* latest = place.ticket == open_.ticket ? &open_.changes[place.index] : nullptr;
  if (latest != nullptr && latest->kind == Change::Kind::kAppend && change.kind == Change::Kind::kAppend &&
      latest->segment == change.segment) {
    latest->to = change.to;
    latest->offset = change.offset;
    latest->max_timestamp = change.max_timestamp;
  } else {
    place = {open_.ticket, open_.changes.size()};
    open_.changes.push_back(std::move(change));
  }
  wake_writer(std::move(lock));
  return place.ticket;
}

Ticket Journal::sync_point() {
  std::unique_lock lock{mutex_};
  if (!has_work() && last_taken_syncs_) return Ticket{raw(open_.ticket) - 1};
  open_.sync = true;
  const Ticket ticket = open_.ticket;
  wake_writer(std::move(lock));
  return ticket;
}

void Journal::force_round() {
  std::unique_lock lock{mutex_};
  open_.sync = true;
  wake_writer(std::move(lock));
}

void Journal::after(Ticket ticket, Executor& executor, Task task) {
  {
    const std::scoped_lock lock{mutex_};
    if (!committed(ticket)) {
      waiters_.push_back({ticket, &executor, std::move(task)});
      return;
    }
  }
  executor.post(std::move(task));
}

bool Journal::promises_quick_round() const {
  constexpr std::uint64_t kSmall = 128 * kKiB;
  constexpr std::chrono::microseconds kQuick{500};
  const std::scoped_lock lock{mutex_};
  return open_.bytes < kSmall && slowest_lately_[open_.sync ? 1 : 0] < kQuick;
}

std::optional<Round> Journal::take() {
  const std::scoped_lock lock{mutex_};
  if (holds_ > 0 || !has_work()) {
    writing_ = false;
    return std::nullopt;
  }
  last_taken_syncs_ = open_.sync;
  Round next{.ticket = Ticket{raw(open_.ticket) + 1}};
  next.changes.reserve(open_.changes.size());
  return std::exchange(open_, std::move(next));
}

void Journal::finish(const Round& round, std::chrono::nanoseconds taken) {
  std::vector<std::pair<Executor*, std::vector<Task>>> due;
  {
    const std::scoped_lock lock{mutex_};
    committed_ = round.ticket;
    queued_bytes_ -= round.bytes;
    std::chrono::nanoseconds& slowest = slowest_lately_[round.sync ? 1 : 0];
    slowest = std::max(taken, slowest * 3 / 4);
    for (Waiter& waiter : waiters_) {
      if (!committed(waiter.ticket)) continue;
      auto batch = std::ranges::find(due, waiter.executor, [](const auto& each) { return each.first; });
      if (batch == due.end()) batch = due.insert(batch, {waiter.executor, {}});
      batch->second.push_back(std::move(waiter.task));
    }
    std::erase_if(waiters_, [this](const Waiter& waiter) { return committed(waiter.ticket); });
  }
  for (auto& [executor, batch] : due) {
    executor->post([tasks = std::move(batch)] {
      for (const Task& task : tasks) task();
    });
  }
}

}  // namespace daftar::storage
