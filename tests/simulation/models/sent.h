#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "support/test_records.h"

namespace daftar::sim {

using testing::TestRecord;
class LogModel;

// Whether the records of one plain batch, or of one transaction, count. The first evidence settles it, and
// all that comes later must agree: so a torn transaction shows, and so does a refused batch that is read.
struct Fate {
  void settle(bool found, std::string_view evidence);

  std::string name;
  bool transactional = false;
  bool may_stand = true;  // For a transaction, once its producer has asked to commit it.
  std::optional<bool> stands;
};

// A record that a client has made.
struct Sent {
  bool stands() const { return fate->stands.value_or(false); }
  Timestamp due() const { return record.timestamp + delay_ms.value_or(0); }

  std::int64_t serial = 0;
  TestRecord record{.offset = kNoOffset};  // The offset is filled in when it is learned.
  LogModel* log = nullptr;
  std::int64_t writer = 0;  // One writer's records keep their order in a log.
  std::shared_ptr<Fate> fate;
  std::optional<std::int64_t> delay_ms;
  std::optional<std::int64_t> ttl_ms;
};

// Every record of a run. Each has its serial number in a header, which copies and dead letters keep.
class Ledger {
 public:
  // Gives it its serial number and its headers.
  Sent& add(Sent sent);
  // The record that this is or is a copy of, with the same key and value.
  Sent& original_of(const TestRecord& found);

  std::deque<Sent>& all() { return all_; }
  std::int64_t next_serial() const { return std::ssize(all_); }
  std::int64_t new_writer() { return ++writers_; }

 private:
  std::deque<Sent> all_;
  std::int64_t writers_ = 0;
};

std::optional<std::string> header_of(const TestRecord& record, std::string_view key);

}  // namespace daftar::sim
