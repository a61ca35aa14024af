#pragma once

#include <cstdint>
#include <vector>

#include "daftar/broker/services.h"
#include "daftar/partition/topic.h"
#include "retention_pass.h"

namespace daftar::broker {

// Runs retention, the expiry of producers and compaction over every partition, each at its interval, on the
// workers.
class Sweeper {
 public:
  // `unlisted` are swept too, though the topics do not show them.
  Sweeper(Services& services, std::vector<partition::TopicPtr> unlisted);

 private:
  struct Due {
    TopicId topic;
    std::int32_t partition = 0;
  };

  std::vector<partition::TopicPtr> topics() const;
  void apply_retention();
  void expire_producers();
  void rest_from_compaction(Millis rested = {});
  void find_compactions();
  void compact_next();

  Services& services_;
  std::vector<partition::TopicPtr> unlisted_;
  std::vector<group::Loss> uncounted_;  // They wait here while the volume has no room for state.
  std::vector<Due> due_;                // One pass runs at a time, which bounds the memory of them all.
};

}  // namespace daftar::broker
