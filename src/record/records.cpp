#include "daftar/record/records.h"

#include "codec.h"
#include "layout.h"

namespace daftar::record {

void RecordCursor::reject(const char* why) { throw Malformed(why); }

RecordCursor::Varint RecordCursor::long_varint(ByteView bytes, std::size_t most_bytes) {
  ByteReader in{bytes};
  const std::uint64_t zigzag = in.unsigned_varint();
  const std::size_t size = bytes.size() - in.rest().size();
  if (size > most_bytes) reject("a 32-bit varint is longer than five bytes");
  return {zigzag, size};
}

RecordReader::RecordReader(const Batch& batch)
    : header_(batch.header),
      rest_(decompress(header_.codec(), batch.body, kMaxInflatedBytes, inflated_)),
      unread_(header_.record_count) {
  if (unread_ < 0) throw Malformed("the count of records is negative");
}

std::optional<Record> RecordReader::next() {
  RecordCursor cursor{rest_};
  if (unread_ == 0) {
    cursor.expect_end();
    return std::nullopt;
  }
  const StoredRecord stored = cursor.next();
  if (stored.offset_delta < 0 || stored.offset_delta > header_.last_offset_delta) {
    throw Malformed("a record's offset is outside its batch");
  }
  rest_ = cursor.rest();
  --unread_;
  const Timestamp timestamp = header_.has(BatchHeader::kLogAppendTime)
                                  ? header_.max_timestamp
                                  : timestamp_at(header_.base_timestamp, stored.timestamp_delta);
  return Record{header_.base_offset + stored.offset_delta, timestamp, stored.key, stored.value,
                stored.headers};
}

}  // namespace daftar::record
