#pragma once

#include <array>
#include <map>
#include <set>
#include <vector>

#include "job.h"
#include "stored.h"

namespace daftar::queue {

// One partition's unfinished jobs, by offset. They are kept, indexed and stored in blocks of neighbouring
// offsets, so that a job costs little more than its own bytes, and a change rewrites only its block however
// many jobs wait.
//
// A reference to a job lasts until the next insert or erase.
class JobTable {
 public:
  using Visitor = std::function<bool(Job&)>;  // False stops the walk.

  JobTable(const PartitionId& partition, Offset start) : partition_(partition), changed_end_(start) {}

  Job* find(Offset offset);
  const Job* first() const;
  std::int64_t count(State state) const { return counts_[raw(state)]; }
  std::int64_t doomed() const;
  std::size_t ready_bytes() const { return ready_bytes_; }

  // There must be none at its offset.
  Job& insert(const Job& job);
  void erase(Job& job);
  void move(Job& job, State state);

  const Address& letter_of(const Job& job) const { return letters_.at(job.offset); }
  const std::map<Offset, Address>& letters() const { return letters_; }
  void set_letter(Job& job, const Address& letter);

  // These go by offset. The visitor may move jobs, but not insert or erase any.
  void each(const Visitor& visit);
  void each_ready(const Visitor& visit);
  void each_doomed(const Visitor& visit);

  // An alarm belongs to a block, so it rings for the job's neighbours too, which must then set theirs again.
  void set_alarm(const Job& job, Timestamp time);
  Timestamp next_alarm() const { return alarms_.empty() ? storage::kNever : alarms_.begin()->first; }
  // Takes off the earliest alarm, and answers with the offsets of its jobs.
  std::vector<Offset> ring();

  // Has the job's present state stored by the next `save`.
  void touch(const Job& job);
  // The same for all that lies below an offset.
  void touch_before(Offset end) { changed_end_ = std::max(changed_end_, end); }
  // Of records that were deleted before they were finished. It is stored with the frontier.
  std::int64_t lost() const { return lost_; }
  void count_lost(std::int64_t more) { lost_ += more; }
  Offset frontier() const { return changed_end_; }
  void save(Changes& changes);
  void load(const Slots& slots);
  void erase_stored(Changes& changes) const;

 private:
  static constexpr std::int64_t kBlockOffsets = 64;

  struct Block {
    std::vector<Job> jobs;  // Ascending. Empty only until the next `save`.
    Timestamp alarm = storage::kNever;
    bool stored = false;
    bool touched = false;
    bool listed_ready = false;
  };
  using Blocks = std::map<std::int64_t, Block>;

  static std::int64_t block_of(Offset offset) { return raw(offset) / kBlockOffsets; }
  Block& block_at(std::int64_t index);
  void count_in(const Job& job, std::int64_t sign);
  void touch(std::int64_t index, Block& block);
  Bytes encode(const Block& block) const;
  void decode(std::int64_t index, ByteView bytes);

  PartitionId partition_;
  Blocks blocks_;
  std::pair<std::int64_t, Block*> latest_{-1, nullptr};  // Most work is on one block after another.
  std::map<Offset, Address> letters_;

  // A block that no longer has such a job stays listed until a walk finds that out.
  std::set<std::int64_t> with_ready_;
  std::set<std::int64_t> with_doomed_;
  std::set<std::pair<Timestamp, std::int64_t>> alarms_;
  std::array<std::int64_t, kStates> counts_{};
  std::size_t ready_bytes_ = 0;

  // Jobs from the frontier on are not stored: nothing has happened to them that reading the log would not
  // show.
  Offset stored_end_ = kNoOffset;
  Offset changed_end_;
  std::int64_t lost_ = 0;
  std::int64_t stored_lost_ = 0;
  std::vector<std::int64_t> touched_;
};

}  // namespace daftar::queue
