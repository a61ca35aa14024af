#pragma once

#include <compare>
#include <memory>
#include <string>
#include <vector>

#include "daftar/base/guarded.h"
#include "daftar/record/batch.h"
#include "daftar/storage/context.h"
#include "daftar/storage/log_directory.h"
#include "daftar/storage/segment.h"

namespace daftar::storage {

// The name of a log can be used again after a deletion; its id cannot.
struct LogId {
  TopicId topic;
  std::int32_t partition = 0;
  auto operator<=>(const LogId&) const = default;
};

// State that follows from a log's batches and must outlive them, such as producers' sequences. Checkpoints
// save it, and recovery shows it the batches that came after. Called with the log's lock held.
class Derived {
 public:
  virtual ~Derived() = default;
  virtual void observe(const record::Batch& batch, Timestamp now) = 0;
  virtual void save(ByteWriter& out) const = 0;
  virtual void load(ByteReader& in) = 0;
};

// Told, with the log's lock held, when what readers may see has changed. It must not block or lock a log.
class Watcher {
 public:
  virtual ~Watcher() = default;
  virtual void wake(std::size_t tag) = 0;
};

// Changes show here at once, and to readers only when the journal has committed them.
// Invariant: committed_start <= start <= committed_end <= end.
struct LogState {
  struct Watch {
    Watcher* watcher = nullptr;
    std::size_t tag = 0;
  };

  // Ascending and disjoint. Only the last may be unsealed; there may be none.
  std::vector<SegmentPtr> segments;
  Offset start{};
  Offset end{};
  Offset committed_start{};
  Offset committed_end{};
  std::uint64_t committed_bytes = 0;  // Since the broker started.
  Offset cleaned_end{};               // Below this, compaction has left each key once.
  std::uint64_t revision = 0;         // The highest that any segment has had.
  JournalPlace latest;
  bool dropped = false;
  bool followed = false;  // Someone has lately read from memory, so its tail is worth keeping.
  std::vector<Watch> watches;
  std::unique_ptr<Derived> derived;
};

struct AppendOptions {
  Timestamp now = 0;
  std::uint64_t segment_bytes = kGiB;
  std::int64_t segment_ms = kNever;
  bool sync = true;  // Otherwise it is committed once written to the journal.
};

// One partition's records. Any thread may use it; its lock is never held across I/O.
// Lock order: a state machine, a log's directory, the log, the journal.
class Log : public std::enable_shared_from_this<Log> {
 public:
  using Lock = Guarded<LogState>::Lock;

  Log(Context& context, const LogId& id, std::string name, std::unique_ptr<Derived> derived);

  Context& context() const { return context_; }
  const LogId& id() const { return id_; }
  const std::string& name() const { return name_; }
  LogDirectory& directory() { return directory_; }
  [[nodiscard]] Lock lock() const { return state_.lock(); }

  // These take the locked state, so that the caller's checks and the change are one step.
  //
  // The batch's base offset must be the log's end.
  Ticket append(LogState& state, const record::Batch& batch, const AppendOptions& options);
  // Moves the start forward to an offset no higher than the committed end.
  Ticket trim(LogState& state, Offset start);
  // Journals a change that the caller has made.
  Ticket record_change(LogState& state, Change change, bool sync = true);

  // For the journal's writer: shows a change to readers.
  void commit(const Change& change);

  // The watcher must leave before it is destroyed.
  static void watch(LogState& state, Watcher& watcher, std::size_t tag);
  void unwatch(const Watcher& watcher);

  SegmentPtr make_segment(const SegmentInfo& known, const std::string& file_name) const;

 private:
  const SegmentPtr& segment_for(LogState& state, const record::BatchHeader& header,
                                const AppendOptions& options) const;

  Context& context_;
  const LogId id_;
  const std::string name_;  // Also its directory's.
  Guarded<LogState> state_;
  LogDirectory directory_;
};

using LogPtr = std::shared_ptr<Log>;

}  // namespace daftar::storage
