#pragma once

#include <memory>

#include "daftar/base/environment.h"
#include "daftar/partition/topic.h"
#include "daftar/replay/state_log.h"

namespace daftar::replay {

// A state log in a real partition: each append is one batch of ordinary keyed records.
class PartitionLog final : public StateLog {
 public:
  PartitionLog(std::shared_ptr<partition::Partition> partition, const config::TopicConfig& config,
               const Clock& clock)
      : partition_(std::move(partition)), config_(config), clock_(clock) {}

  Ticket append(std::span<const Entry> entries) override;
  void replay(const std::function<void(ByteView key, std::optional<ByteView> value)>& visit) override;

 private:
  std::shared_ptr<partition::Partition> partition_;
  config::TopicConfig config_;
  const Clock& clock_;
};

}  // namespace daftar::replay
