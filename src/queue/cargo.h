#pragma once

#include <list>

#include "daftar/partition/topics.h"
#include "lane.h"
#include "pages.h"

namespace daftar::queue {

// The records of an errand's jobs.
class Cargo {
 public:
  struct Item {
    Job job;
    record::Record record;
    bool log_append_time = false;
  };

  // Nothing if it would have to wait for the disk and may not.
  static std::optional<Cargo> load(const Errand& errand, Pages& pages, const partition::Topics& topics,
                                   storage::Wait wait);

  std::vector<Item> items;
  std::vector<Job> gone;        // Compacted away, deleted or damaged.
  std::vector<Job> unreadable;  // For now, and for this reason.
  Refusal failure;

 private:
  void keep(PagePtr page);

  // What the items' records point into.
  std::vector<PagePtr> pages_;
  std::list<Bytes> copies_;
  std::size_t page_memory_ = 0;
  std::size_t copied_ = 0;  // So many items no longer need a page.
};

// The cargo as a share fetch carries it: batches of just these records, at their own offsets.
Portion portion_of(const Lane& lane, const Cargo& cargo, std::int32_t batch_size);

}  // namespace daftar::queue
