#include "daftar/record/builder.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "codec.h"
#include "daftar/base/result.h"
#include "layout.h"

namespace daftar::record {
namespace {

// Enough for a typical offset commit, so that it costs one allocation.
constexpr std::size_t kFirstCapacity = 512;
constexpr ByteView kNoHeaders{"\0", 1};

std::size_t varint_size(std::int64_t value) {
  const auto magnitude = static_cast<std::uint64_t>(value < 0 ? ~value : value);
  return static_cast<std::size_t>(std::bit_width(magnitude)) / 7 +
         1;  // Seven bits a byte, and one for the sign.
}

std::size_t nullable_size(std::optional<ByteView> bytes) {
  return bytes ? varint_size(std::ssize(*bytes)) + bytes->size() : 1;
}

void write_nullable(ByteWriter& out, std::optional<ByteView> bytes) {
  out.varint(bytes ? std::ssize(*bytes) : -1);
  if (bytes) out.put(*bytes);
}

}  // namespace

BatchBuilder::BatchBuilder(BatchHeader prototype) : header_(prototype), next_offset_(prototype.base_offset) {
  header_.record_count = 0;
  if (!header_.has(BatchHeader::kDeleteHorizon)) header_.base_timestamp = kNoTimestamp;
  bytes_.reserve(kFirstCapacity);
  bytes_.resize(BatchHeader::kSize);
}

void BatchBuilder::add(Timestamp timestamp, std::optional<ByteView> key, std::optional<ByteView> value,
                       ByteView headers) {
  add(Record{next_offset_, timestamp, key, value, headers});
}

void BatchBuilder::add(const Record& record) {
  const std::int64_t offset_delta = record.offset - header_.base_offset;
  invariant(record.offset >= next_offset_ && offset_delta <= std::numeric_limits<std::int32_t>::max(),
            "a batch's offsets ascend from its base");
  if (header_.record_count == 0) {
    header_.max_timestamp = kNoTimestamp;
    if (!header_.has(BatchHeader::kDeleteHorizon)) header_.base_timestamp = record.timestamp;
  }
  ++header_.record_count;
  header_.last_offset_delta = std::max(header_.last_offset_delta, static_cast<std::int32_t>(offset_delta));
  header_.max_timestamp = std::max(header_.max_timestamp, record.timestamp);
  next_offset_ = record.offset + 1;

  const std::int64_t timestamp_delta = delta_between(header_.base_timestamp, record.timestamp);
  const ByteView headers = record.headers.empty() ? kNoHeaders : record.headers;
  const std::size_t length = 1 + varint_size(timestamp_delta) + varint_size(offset_delta) +
                             nullable_size(record.key) + nullable_size(record.value) + headers.size();
  ByteWriter out{bytes_};
  out.varint(static_cast<std::int64_t>(length));
  bytes_.push_back('\0');
  out.varint(timestamp_delta);
  out.varint(offset_delta);
  write_nullable(out, record.key);
  write_nullable(out, record.value);
  out.put(headers);
}

Bytes BatchBuilder::finish() {
  if (header_.record_count == 0) set_codec(header_, Codec::kNone);
  const auto body = [this] { return ByteView{bytes_}.substr(BatchHeader::kSize); };
  if (header_.codec() != Codec::kNone) {
    const Slice compressed = compress(header_.codec(), kDefaultLevel, body());
    bytes_.resize(BatchHeader::kSize);
    bytes_.append(compressed.bytes);
  }
  seal(header_, body());
  header_.write(bytes_.data());
  return std::move(bytes_);
}

}  // namespace daftar::record
