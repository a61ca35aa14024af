#pragma once

#include <map>

#include "stored.h"

namespace daftar::queue {

// Which records of one dead-letter partition are a queue's own letters, and what has become of them. Headers
// cannot tell that: queues may share the topic, and clients may write to it.
//
// Invariant: done <= asked. Letters before `done` were redriven or purged, and those before `asked` are to
// be.
class LetterBook {
 public:
  struct Run {
    Offset begin{};
    Offset end{};
  };

  explicit LetterBook(const PartitionId& partition) : partition_(partition) {}

  void load(const Slots& slots);
  void erase_stored(Changes& changes) const;

  void add(Run run, Changes& changes);
  void follow_log_start(Offset start, Changes& changes);
  // Letters that are not done with.
  std::int64_t count() const { return count_; }
  // Where the letters that follow on from an offset without a break end.
  Offset end_of_run_at(Offset offset) const;

  void ask_for_all(Changes& changes);
  // The next letters to redrive.
  std::optional<Run> asked() const;
  void done_before(Offset end, Changes& changes);
  Offset end() const { return runs_.empty() ? done_ : std::max(done_, runs_.rbegin()->second); }

  bool redriving = false;  // A chore is under way.

 private:
  std::map<Offset, Offset>::const_iterator first_run_after(Offset offset) const;
  std::int64_t count_between(Offset begin, Offset end) const;
  void put_cursor(Changes& changes) const;

  PartitionId partition_;
  std::map<Offset, Offset> runs_;  // From begin to end. No two touch.
  Offset done_{};
  Offset asked_{};
  std::int64_t count_ = 0;
};

}  // namespace daftar::queue
