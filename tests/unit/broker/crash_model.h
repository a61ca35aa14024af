#pragma once

#include <fmt/core.h>

#include <deque>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "test_broker.h"

// What the clients of a crashing broker know, and what they may therefore demand of it.
namespace daftar::testing {

class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
void demand(bool holds, fmt::format_string<Args...> otherwise, Args&&... args) {
  if (!holds) throw Violation(fmt::format(otherwise, std::forward<Args>(args)...));
}

// A value that only rises, such as a committed offset, and whose last change may not have been answered.
struct Rising {
  std::int64_t acknowledged = -1;
  std::int64_t sent = -1;

  void settle(std::int64_t found, std::string_view what);
};

struct PartitionRules {
  bool compacted = false;
  std::int64_t retention_ms = -1;
  bool durable = true;  // If not, a power cut may take a suffix.
};

// One partition and its one idempotent producer. Every record that was ever sent has a different value.
class PartitionModel {
 public:
  struct Sent {
    std::vector<TestRecord> records;
    Bytes batch;
    std::size_t number = 0;
  };

  PartitionModel(std::string name, const PartitionRules& rules) : name_(std::move(name)), rules_(rules) {}

  bool needs_producer() const { return producer_ == kNoProducer; }
  void use_producer(ProducerId producer);
  // As a real client, it sends at most four batches past one that is unanswered. A broker that has not seen a
  // producer takes any sequence, so the first goes alone.
  bool may_add_batch() const {
    return unanswered_.empty() || (producer_is_known_ && batches_made_ - unanswered_.front().number < 5);
  }

  // Batches stay unanswered, to be sent again in order, until they are acknowledged.
  const std::deque<Sent>& unanswered() const { return unanswered_; }
  void add_batch(std::vector<TestRecord> records, record::Codec codec);
  void answered(ByteView batch, const protocol::ProduceResponse::Partition& answer);

  // A consumer was given these, which binds the broker as an ack does.
  void seen(const std::vector<TestRecord>& records);
  Offset known_end() const { return known_.empty() ? start_ : std::max(start_, known_.rbegin()->first + 1); }

  // Judges the whole log as it is after a restart.
  void check(Offset start, Offset end, const std::vector<TestRecord>& found, Timestamp now,
             bool power_was_cut);

  Rising trim{0, 0};
  Rising commit;

 private:
  void learn(const TestRecord& record);
  void check_presence(Offset start, const std::vector<TestRecord>& found) const;

  std::string name_;
  PartitionRules rules_;
  ProducerId producer_ = kNoProducer;
  std::int32_t next_sequence_ = 0;
  bool producer_is_known_ = false;
  std::size_t batches_made_ = 0;
  std::deque<Sent> unanswered_;
  std::map<Offset, TestRecord> known_;
  std::map<std::int64_t, Offset> offsets_by_serial_;
  Offset start_{};
};

// Values begin with a serial number, which rises in the order in which records are made.
std::string value_with_serial(std::int64_t serial, std::size_t size);

}  // namespace daftar::testing
