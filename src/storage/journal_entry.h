#pragma once

#include "daftar/storage/log.h"

namespace daftar::storage {

// A Change as the journal stores it. A round's payload is its entries, end to end.
struct JournalEntry {
  Change::Kind kind = Change::Kind::kAppend;
  LogId log;
  Offset offset{};  // kAppend: the segment's base. kTrim: the new start.
  // kAppend: where in the segment `bytes` go. All before that is in earlier entries, or else synced in its
  // file.
  std::uint64_t position = 0;
  // kAppend: batches, or their end. kCreate, kDrop: the log's name. kReplace: the new segment's SegmentInfo.
  ByteView bytes;

  static constexpr std::size_t kHeaderSize = 1 + 16 + 4 + 8 + 8 + 8;

  // Writes all but the bytes, of which there will be `size`.
  void write_header(char* to, std::uint64_t size) const {
    store_big_endian(to, kind);
    std::ranges::copy(log.topic.bytes, to + 1);
    store_big_endian(to + 17, log.partition);
    store_big_endian(to + 21, offset);
    store_big_endian(to + 29, position);
    store_big_endian(to + 37, size);
  }

  static JournalEntry read(ByteReader& in) {
    return {.kind = in.read<Change::Kind>(),
            .log = {in.uuid(), in.read<std::int32_t>()},
            .offset = in.read<Offset>(),
            .position = in.read<std::uint64_t>(),
            .bytes = in.take(in.read<std::uint64_t>())};
  }
};

}  // namespace daftar::storage
