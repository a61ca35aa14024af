#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "daftar/base/environment.h"
#include "daftar/storage/segment.h"

namespace daftar::storage {

class Log;

// Something done to a log in memory that the journal has yet to commit.
struct Change {
  enum class Kind : std::uint8_t { kAppend = 1, kCreate, kDrop, kTrim, kReplace };

  Kind kind = Kind::kAppend;
  std::shared_ptr<Log> log;
  SegmentPtr segment;      // kAppend: where. kReplace: the new one.
  std::uint64_t from = 0;  // kAppend: the bytes, which stay in the segment's tail until committed.
  std::uint64_t to = 0;
  Offset offset{};              // kAppend: the log's new end. kTrim: its new start.
  Timestamp max_timestamp = 0;  // kAppend: the segment's, as of `to`.
};

// What one write and one sync commit: all of it, or after a crash none.
struct Round {
  Ticket ticket{};
  std::vector<Change> changes;
  std::uint64_t bytes = 0;
  bool sync = false;
};

// Where a log's latest change waits, so that the next append can merge into it.
struct JournalPlace {
  Ticket ticket{};
  std::size_t index = 0;
};

// Gathers changes into rounds, and tells those who wait when one is committed. There is no timer: what
// arrives while one round is being written is the next. Any thread may call it, with a log's lock held or
// not.
class Journal {
 public:
  // While one exists the open round is not closed, so all changes made meanwhile commit together. Keep it
  // only for work that does not wait.
  class [[nodiscard]] Together {
   public:
    explicit Together(Journal& journal);
    ~Together();
    Together(const Together&) = delete;
    Together& operator=(const Together&) = delete;

   private:
    Journal& journal_;
  };

  explicit Journal(Executor& writer) : writer_(writer) {}

  // `write` is posted to the writer's executor when there is work, and calls `take` until that gives nothing.
  void start(Ticket next, Task write);

  Ticket add(Change change, bool sync, JournalPlace& place);
  // A ticket whose commit means that everything added so far is synced.
  Ticket sync_point();
  // Makes sure that there is another round, if only an empty one.
  void force_round();

  bool committed(Ticket ticket) const { return ticket <= committed_.load(); }
  // Posts `task` once the ticket is committed. A round costs each executor one post, however many wait.
  void after(Ticket ticket, Executor& executor, Task task);
  std::uint64_t queued_bytes() const { return queued_bytes_; }
  // Whether the open round is small, and others that did or did not sync, as it will, have lately been quick.
  bool promises_quick_round() const;

  // For the writer.
  std::optional<Round> take();
  void finish(const Round& round, std::chrono::nanoseconds taken);

 private:
  struct Waiter {
    Ticket ticket{};
    Executor* executor = nullptr;
    Task task;
  };

  bool has_work() const { return open_.sync || !open_.changes.empty(); }
  void wake_writer(std::unique_lock<std::mutex> lock);

  Executor& writer_;
  Task write_;
  std::atomic<Ticket> committed_{};
  std::atomic<std::uint64_t> queued_bytes_ = 0;

  mutable std::mutex mutex_;
  Round open_;
  std::array<std::chrono::nanoseconds, 2> slowest_lately_{};  // Without a sync, and with one.
  std::vector<Waiter> waiters_;
  bool last_taken_syncs_ = true;
  int holds_ = 0;
  bool writing_ = false;
};

}  // namespace daftar::storage
