#pragma once

#include <functional>

#include "daftar/base/environment.h"
#include "daftar/partition/topic.h"
#include "daftar/replay/state_log.h"

namespace daftar::replay {

// A state log in a real partition: each append is ordinary keyed records, in batches of about 1 MiB at most
// and in one round of the journal.
class PartitionLog final : public StateLog {
 public:
  // Gives the topic as it now stands, since its config may be altered.
  using CurrentTopic = std::function<partition::TopicPtr()>;

  PartitionLog(CurrentTopic topic, std::int32_t index, const Clock& clock)
      : topic_(std::move(topic)), index_(index), clock_(clock) {}

  Ticket append(std::span<const Entry> entries) override;
  void replay(const std::function<void(ByteView key, std::optional<ByteView> value)>& visit) override;

 private:
  CurrentTopic topic_;
  std::int32_t index_;
  const Clock& clock_;
};

}  // namespace daftar::replay
