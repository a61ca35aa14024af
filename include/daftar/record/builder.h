#pragma once

#include <optional>

#include "daftar/record/batch.h"
#include "daftar/record/records.h"

namespace daftar::record {

// Builds one batch, new or as the survivors of an old one.
//
// The prototype gives the base offset, leader epoch, producer fields and attributes, the codec among them.
// Its last offset stands unless a record's is later, and with kDeleteHorizon so does its base timestamp.
class BatchBuilder {
 public:
  explicit BatchBuilder(BatchHeader prototype = {});

  // At the offset after the record added last, or at the base offset. `headers` is as in Record.
  void add(Timestamp timestamp, std::optional<ByteView> key, std::optional<ByteView> value,
           ByteView headers = {});
  // At the record's own offset, which is not below the base offset.
  void add(const Record& record);

  // Of the batch so far, with its header and before compression.
  std::size_t size() const { return bytes_.size(); }

  // The whole batch, ready to store; the builder is spent. With no records it is an uncompressed header that
  // keeps the prototype's offsets and max timestamp.
  Bytes finish();

 private:
  BatchHeader header_;
  Offset next_offset_;
  Bytes bytes_;  // Room for the header, then the records.
};

}  // namespace daftar::record
