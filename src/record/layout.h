#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#include "daftar/record/batch.h"

// How records lie in a batch. A record is its length, an unused byte, its timestamp and offset as deltas from
// the batch's, its key, its value, and a count of headers that each have a key and a value. Every number is a
// zigzag varint, and a length of -1 means null.
namespace daftar::record {

// Sets the length and the CRC to fit the rest of the header and the body.
void seal(BatchHeader& header, ByteView body);

inline void set_attribute(BatchHeader& header, std::uint16_t attribute, bool on) {
  header.attributes = static_cast<std::uint16_t>((header.attributes & ~attribute) | (on ? attribute : 0));
}

inline void set_codec(BatchHeader& header, Codec codec) {
  header.attributes = static_cast<std::uint16_t>((header.attributes & ~BatchHeader::kCodecMask) | raw(codec));
}

// Timestamp deltas wrap around, as they do in the clients, so that any two times can share a batch.
inline Timestamp timestamp_at(Timestamp base, std::int64_t delta) {
  return static_cast<Timestamp>(static_cast<std::uint64_t>(base) + static_cast<std::uint64_t>(delta));
}

inline std::int64_t delta_between(Timestamp base, Timestamp timestamp) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(timestamp) - static_cast<std::uint64_t>(base));
}

struct StoredRecord {
  std::int64_t timestamp_delta = 0;
  std::int64_t offset_delta = 0;
  std::optional<ByteView> key;
  std::optional<ByteView> value;
  ByteView headers;  // With their count, or empty.
};

// Parses uncompressed records, and throws Malformed at what a client would fail on.
//
// Every produced record passes through here. So it is all inline, which drops the fields that a caller
// ignores, and its address never escapes, which keeps it in registers.
class RecordCursor {
 public:
  explicit RecordCursor(ByteView records) : at_(records.data()), end_(at_ + records.size()) {}

  ByteView rest() const { return {at_, left()}; }

  [[gnu::always_inline]] StoredRecord next() {
    RecordCursor fields{take(length())};
    fields.take(1);
    StoredRecord record;
    record.timestamp_delta = unzigzag(fields.varint(kLongBytes));
    record.offset_delta = unzigzag(fields.varint(kIntBytes));
    record.key = fields.nullable();
    record.value = fields.nullable();
    record.headers = fields.headers();
    if (fields.left() != 0) reject("a record is longer than its fields");
    return record;
  }

  void expect_end() const {
    if (left() != 0) reject("there are bytes after the last record");
  }

 private:
  // The longest varints that clients read as 32 and as 64 bits.
  static constexpr std::size_t kIntBytes = 5;
  static constexpr std::size_t kLongBytes = 10;
  static constexpr std::uint64_t kNull = 1;  // -1 in zigzag.

  struct Varint {
    std::uint64_t zigzag;
    std::size_t size;
  };

  [[noreturn, gnu::cold]] static void reject(const char* why);
  static Varint long_varint(ByteView bytes, std::size_t most_bytes);

  static std::int64_t unzigzag(std::uint64_t zigzag) {
    return static_cast<std::int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
  }

  std::size_t left() const { return static_cast<std::size_t>(end_ - at_); }

  [[gnu::always_inline]] ByteView take(std::uint64_t count) {
    if (count > left()) reject("a length is negative or runs past the end");
    at_ += count;
    return {at_ - count, count};
  }

  // Still in zigzag. Nearly all are of one or two bytes.
  [[gnu::always_inline]] std::uint64_t varint(std::size_t most_bytes) {
    if (at_ == end_) reject("a record is missing or cut short");
    const std::uint64_t first = static_cast<std::uint8_t>(at_[0]);
    if (first < 0x80) {
      at_ += 1;
      return first;
    }
    if (at_ + 1 != end_ && static_cast<std::uint8_t>(at_[1]) < 0x80) [[likely]] {
      at_ += 2;
      return first - 0x80 + (std::uint64_t{static_cast<std::uint8_t>(at_[-1])} << 7);
    }
    const Varint longer = long_varint(rest(), most_bytes);
    at_ += longer.size;
    return longer.zigzag;
  }

  // Rotating the sign to the top makes a negative length a huge one, so one comparison refuses both.
  static std::uint64_t as_length(std::uint64_t zigzag) { return std::rotr(zigzag, 1); }

  [[gnu::always_inline]] std::uint64_t length() { return as_length(varint(kIntBytes)); }

  [[gnu::always_inline]] std::optional<ByteView> nullable() {
    const std::uint64_t zigzag = varint(kIntBytes);
    if (zigzag == kNull) return std::nullopt;
    return take(as_length(zigzag));
  }

  [[gnu::always_inline]] ByteView headers() {
    const ByteView whole = rest();
    std::uint64_t count = length();
    if (count == 0) return {};
    for (; count > 0; --count) {  // Each takes two bytes or more, so a false count soon runs out of them.
      take(length());
      nullable();
    }
    return whole;
  }

  const char* at_;
  const char* end_;
};

}  // namespace daftar::record
