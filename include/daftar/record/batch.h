#pragma once

#include <cstdint>
#include <optional>

#include "daftar/base/bytes.h"
#include "daftar/base/ids.h"

// Kafka's v2 record batch, which is the same on the wire and in a segment.
namespace daftar::record {

enum class Codec : std::uint8_t { kNone, kGzip, kSnappy, kLz4, kZstd };

struct BatchHeader {
  static constexpr std::size_t kSize = 61;
  static constexpr std::size_t kLengthEnd = 12;  // `length` counts the bytes after this many.
  static constexpr std::size_t kCrcEnd = 21;     // `crc` covers the bytes after this many.
  static constexpr std::int8_t kMagic = 2;

  static constexpr std::uint16_t kCodecMask = 0x07;
  static constexpr std::uint16_t kLogAppendTime = 0x08;
  static constexpr std::uint16_t kTransactional = 0x10;
  static constexpr std::uint16_t kControl = 0x20;
  static constexpr std::uint16_t kDeleteHorizon = 0x40;  // `base_timestamp` is when tombstones may go.

  Offset base_offset{};
  std::int32_t length = 0;
  LeaderEpoch leader_epoch = kNoLeaderEpoch;
  std::int8_t magic = kMagic;
  std::uint32_t crc = 0;
  std::uint16_t attributes = 0;
  std::int32_t last_offset_delta = 0;
  Timestamp base_timestamp = kNoTimestamp;
  Timestamp max_timestamp = kNoTimestamp;
  ProducerId producer = kNoProducer;
  std::int16_t producer_epoch = -1;
  std::int32_t base_sequence = -1;
  std::int32_t record_count = 0;

  // Both touch exactly kSize bytes, and check nothing.
  static BatchHeader read(const char* from);
  void write(char* to) const;

  // Of the whole batch. Meaningful once `length` is known not to be negative.
  std::size_t size() const { return kLengthEnd + static_cast<std::uint32_t>(length); }
  Offset last_offset() const { return base_offset + last_offset_delta; }
  Offset end_offset() const { return last_offset() + 1; }
  Codec codec() const { return static_cast<Codec>(attributes & kCodecMask); }
  bool has(std::uint16_t attribute) const { return (attributes & attribute) != 0; }
};

// A batch whose header is apart from its records, so that it can be stamped without touching them.
struct Batch {
  BatchHeader header;
  ByteView body;  // The records as stored, compressed or not. Not owned.

  // `whole` is exactly one batch, of at least BatchHeader::kSize bytes.
  static Batch view(ByteView whole) {
    return {BatchHeader::read(whole.data()), whole.substr(BatchHeader::kSize)};
  }
};

// Whether the CRC in the header of `whole`, which is exactly one batch, matches its bytes.
bool crc_holds(ByteView whole);

}  // namespace daftar::record
