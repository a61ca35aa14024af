#pragma once

#include <array>
#include <atomic>
#include <list>
#include <memory>
#include <mutex>

#include "daftar/base/bytes.h"
#include "daftar/base/environment.h"

namespace daftar {

// The part of the budget that one kind of use draws from, through leases. While nobody waits, taking and
// giving back are one atomic operation each. Any thread may call it.
class MemoryShare {
 public:
  explicit MemoryShare(std::size_t limit) : limit_(limit) {}

  std::size_t limit() const { return limit_; }
  std::size_t used() const { return used_; }
  std::size_t free() const { return limit_ - std::min(limit_, used()); }
  bool contended() const { return waiting_ > 0; }

 private:
  friend class MemoryLease;

  struct Waiter {
    std::size_t bytes = 0;
    Executor* executor = nullptr;
    Task granted_task;
    std::atomic<bool> granted = false;
  };
  using Line = std::list<Waiter*>;

  bool fits_newcomer(std::size_t bytes, std::size_t own) const;
  bool try_add(std::size_t bytes, std::size_t own, bool known);
  void add(std::size_t bytes, bool known);
  void give_back(std::size_t bytes, bool known);
  void serve_waiters();

  const std::size_t limit_;
  std::atomic<std::size_t> used_ = 0;
  std::atomic<std::size_t> used_by_newcomers_ = 0;
  std::atomic<std::size_t> waiting_ = 0;
  std::mutex mutex_;
  // Newcomers, and known leases. The lines take turns, and newcomers together get only half of the share, so
  // a crowd that connects only to stall cannot hold up clients that were working.
  std::array<Line, 2> lines_;
  std::size_t turn_ = 0;
};

// Some bytes of a share, for one thread at a time. It holds nothing while it waits, so waiting cannot
// deadlock.
class MemoryLease {
 public:
  explicit MemoryLease(MemoryShare& share) : share_(share) {}
  ~MemoryLease() { set(0); }
  MemoryLease(const MemoryLease&) = delete;
  MemoryLease& operator=(const MemoryLease&) = delete;

  std::size_t bytes() const { return bytes_; }
  // Whether others would gain by its going.
  bool in_the_way() const {
    return bytes_ > 0 && (share_.contended() || share_.used() - bytes_ > share_.limit());
  }

  // Holds at least that much, if there is room and nobody waits; one lease alone always has room. After
  // `await`, it fails until the wait is over, and then holds what was awaited.
  bool take(std::size_t bytes);
  // Gives back all and joins the line, unless it is there. `task` is posted when `take` will succeed.
  void await(std::size_t bytes, Executor& executor, Task task);
  // Holds just that much, room or not: for memory that is already in use. It ends any wait.
  void set(std::size_t bytes);

 private:
  void leave_line();

  MemoryShare& share_;
  std::size_t bytes_ = 0;
  bool known_ = false;  // It has had memory, and given it back.
  std::unique_ptr<MemoryShare::Waiter> waiter_;
  MemoryShare::Line::iterator place_;
};

// `daftar.memory.bytes`, divided up. No use waits for another's share, and so none can block the one that
// would free it.
struct MemoryBudget {
  static constexpr std::size_t kMostByDefault = 2 * kGiB;
  // A reply up to this size is not counted, and never waits.
  static constexpr std::size_t kSmallReply = 16 * kKiB;
  // A fetch gets its first batch whatever it asks for, and that is usually up to this size.
  static constexpr std::size_t kLeastFetch = kMiB;

  explicit MemoryBudget(std::size_t total)
      : largest(total / 4),
        requests(total / 8),
        outsize_requests(largest),
        replies(total / 8),
        inflating(largest) {}

  // Tails count themselves, and hold producers back at twice this.
  static constexpr std::size_t tails_of(std::size_t total) { return total / 16; }
  static constexpr std::size_t spares_of(std::size_t total) { return total / 16; }

  // What one fetch may have just now. It shrinks as unsent replies pile up.
  std::size_t fetch_portion() const { return std::max(kLeastFetch, replies.free() / 4); }

  const std::size_t largest;  // Of one request, or one inflated batch.
  MemoryShare requests;
  MemoryShare outsize_requests;  // Kept apart, so that a few of them cannot hold up all the others.
  MemoryShare replies;
  MemoryShare inflating;
};

// Lowers how much freed Buffer memory the process keeps for recycling.
void limit_spare_buffers(std::size_t bytes);

}  // namespace daftar
