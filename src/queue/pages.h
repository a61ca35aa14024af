#pragma once

#include <list>
#include <map>
#include <memory>
#include <vector>

#include "daftar/base/guarded.h"
#include "daftar/partition/partition.h"
#include "daftar/record/records.h"
#include "job.h"

namespace daftar::queue {

// A stretch of a partition, inflated and parsed. It never changes.
struct Page {
  struct Line {
    record::Record record;
    bool aborted = false;  // Known only in a page that is decided.
    bool ends_batch = false;
    bool log_append_time = false;
  };

  // Those from an offset on.
  std::span<const Line> lines_from(Offset offset) const;

  Offset begin{};
  Offset end{};
  bool decided = false;    // It was read as committed, so none of its transactions is open.
  bool damaged = false;    // Whatever records it had cannot be read.
  Timestamp arrived = 0;   // No record in it came later.
  std::size_t memory = 0;  // About.
  std::vector<Line> lines;
  Slice stored;
  std::vector<record::RecordReader> inflated;
};

using PagePtr = std::shared_ptr<const Page>;

// The pages that queues have lately read. A batch is thus inflated once, though its jobs go out a few at a
// time, and to several queues. Any thread may call it.
class Pages {
 public:
  struct Wanted {
    Offset offset{};
    partition::Isolation isolation = partition::Isolation::kUncommitted;
    std::size_t bytes = 0;  // How far to read, if it must be read. It is at least a batch.
  };

  explicit Pages(Executor& timers) : timers_(timers) {}

  // The page that covers an offset, or an empty one that ends there if nothing there is visible yet. Nothing
  // if it would have to wait for the disk and may not. Damage gets an empty page that covers it.
  std::optional<Result<PagePtr>> at(const partition::Partition& partition, const Wanted& wanted,
                                    storage::Wait wait);
  // Of one that will not be wanted soon.
  void forget(const PartitionId& partition, const Page& page);

 private:
  struct Kept {
    PartitionId partition;
    PagePtr page;
  };
  struct Cache {
    std::list<Kept> by_use;  // The latest first.
    std::map<std::pair<PartitionId, Offset>, std::list<Kept>::iterator> by_end;
    std::size_t memory = 0;
    bool used = false;
    bool timed = false;

    void erase(std::list<Kept>::iterator kept);
  };

  PagePtr find(const PartitionId& partition, const Wanted& wanted);
  void keep(const PartitionId& partition, PagePtr page);
  void empty_when_idle();

  Executor& timers_;
  Guarded<Cache> cache_;
};

}  // namespace daftar::queue
