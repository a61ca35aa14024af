#pragma once

#include <cstdint>
#include <optional>

#include "daftar/base/buffer.h"
#include "daftar/record/batch.h"

namespace daftar::record {

struct Record {
  Offset offset{};
  Timestamp timestamp = kNoTimestamp;
  std::optional<ByteView> key;
  std::optional<ByteView> value;  // Null, as opposed to empty, makes the record a tombstone.
  ByteView headers;               // As stored: the count, then the entries. Empty if there are none.
};

// Reads a batch's records in order, and throws Malformed where they break the format. It does not check the
// CRC. A record's views last as long as both the reader and the batch's body.
class RecordReader {
 public:
  // No batch that inflates past this is read, or accepted from a producer.
  static constexpr std::size_t kMaxInflatedBytes = kGiB;

  explicit RecordReader(const Batch& batch);

  // In a LogAppendTime batch, every record has the batch's max timestamp.
  std::optional<Record> next();

  std::size_t inflated_capacity() const { return inflated_.capacity(); }

 private:
  BatchHeader header_;
  Buffer inflated_;
  ByteView rest_;
  std::int32_t unread_;
};

}  // namespace daftar::record
