#include "browse.h"

#include <algorithm>
#include <deque>

#include "daftar/record/headers.h"
#include "daftar/record/records.h"

namespace daftar::http {
namespace {

using partition::Isolation;

// One search reads and inflates about this much, and a chunk or a batch more for each partition.
constexpr std::int64_t kBudgetBytes = 32 * kMiB;
constexpr std::size_t kChunkBytes = 128 * kKiB;
constexpr std::int64_t kBytesPerRead = 4 * kKiB;  // Charged even if it finds nothing.
constexpr std::size_t kMostHeaders = 64;

std::optional<Excerpt> excerpt(std::optional<ByteView> bytes, std::size_t most) {
  if (!bytes) return std::nullopt;
  return Excerpt{Bytes{bytes->substr(0, most)}, bytes->size()};
}

void add_headers(Message& message, ByteView stored, std::size_t room) {
  const std::vector<record::Header> headers = record::read_headers(stored);
  const auto take = [&](std::optional<ByteView> bytes) {
    std::optional<Excerpt> part = excerpt(bytes, room);
    if (part) room -= part->bytes.size();
    return part;
  };
  message.header_count = headers.size();
  for (const auto& [name, value] : headers) {
    if (room == 0 || message.headers.size() == kMostHeaders) return;
    message.headers.push_back({*take(name), take(value)});
  }
}

// Batches that follow each other in the log.
struct Chunk {
  partition::Fetched fetched;
  std::vector<record::Batch> batches;
  Offset end{};  // No other batch lies between where the read began and here.

  Message::Standing standing_of(const record::BatchHeader& header) const {
    if (!header.has(record::BatchHeader::kTransactional)) return Message::Standing::kStable;
    if (header.base_offset >= fetched.watermarks.stable) return Message::Standing::kUnstable;
    const bool aborted = std::ranges::any_of(fetched.aborted, [&](const storage::AbortedRange& range) {
      return range.producer == header.producer && range.first <= header.base_offset &&
             header.base_offset < range.marker;
    });
    return aborted ? Message::Standing::kAborted : Message::Standing::kStable;
  }
};

// Eats into one stretch from one of its ends, and keeps the matches in the order in which it meets them.
class Walk {
 public:
  Walk(const Stretch& stretch, const Search& search, std::int64_t budget)
      : left_(stretch), search_(search), budget_(budget), stride_(static_cast<std::int64_t>(search.limit)) {}

  Result<> run() {
    const Stretch whole = left_;
    const auto got_further = [&] { return left_.from != whole.from || left_.to != whole.to; };
    while (found_.size() < search_.limit && (budget_ > 0 || !got_further())) {
      const auto marks = left_.partition->watermarks();
      if (!marks) return refusal_of(marks);
      left_.from = std::max(left_.from, marks->start);
      if (left_.from >= left_.to) break;
      const Offset from = search_.newest_first ? std::max(left_.from, left_.to - stride_) : left_.from;
      const Result<Chunk> chunk = read(from, marks->stable);
      if (!chunk) return refusal_of(chunk);
      search_.newest_first ? go_back(*chunk, from) : go_forward(*chunk);
    }
    return {};
  }

  std::deque<Message>& found() { return found_; }

  // The matches that were not taken from `found` are left too.
  Stretch left() const {
    Stretch rest = left_;
    if (found_.empty()) return rest;
    if (search_.newest_first) {
      rest.to = found_.front().offset + 1;
    } else {
      rest.from = found_.front().offset;
    }
    return rest;
  }

 private:
  bool satisfied() const { return found_.size() >= search_.limit || budget_ <= 0; }

  // Only a read of committed records tells which were aborted.
  Result<Chunk> read(Offset from, Offset stable) {
    const Isolation isolation{from < stable};
    auto fetched = *left_.partition->fetch(from, {kChunkBytes, true, isolation}, storage::Wait::kForDisk);
    // Retention may have overtaken us, which the next look at the watermarks shows.
    if (!fetched && fetched.error().code == ErrorCode::kOffsetOutOfRange) return Chunk{.end = from};
    if (!fetched) return refusal_of(fetched);
    Chunk chunk{std::move(*fetched)};
    budget_ -= kBytesPerRead + std::ssize(chunk.fetched.records.bytes);
    storage::each_batch(chunk.fetched.records.bytes, [&](const record::Batch& batch, ByteView) {
      chunk.batches.push_back(batch);
      return true;
    });
    const bool cut = chunk.fetched.more && !chunk.batches.empty();
    chunk.end =
        cut ? chunk.batches.back().header.end_offset() : chunk.fetched.watermarks.visible_end(isolation);
    return chunk;
  }

  void go_forward(const Chunk& chunk) {
    for (const record::Batch& batch : chunk.batches) {
      if (batch.header.base_offset >= left_.to) break;
      look_in(chunk, batch);
      const bool full = found_.size() >= search_.limit;
      left_.from = full ? found_.back().offset + 1 : std::min(left_.to, batch.header.end_offset());
      if (satisfied()) return;
    }
    left_.from = std::min(left_.to, chunk.end);
  }

  // A log is read only forwards, so this guesses how far back to begin for one chunk to reach what has been
  // seen, and learns from each guess.
  void go_back(const Chunk& chunk, Offset from) {
    if (chunk.end < left_.to) {
      stride_ = std::max<std::int64_t>(1, std::min(chunk.end - from, left_.to - chunk.end));
      return;
    }
    stride_ = 2 * (left_.to - from);
    for (auto batch = chunk.batches.rbegin(); batch != chunk.batches.rend(); ++batch) {
      if (batch->header.base_offset >= left_.to) continue;
      look_in(chunk, *batch);
      const bool full = found_.size() >= search_.limit;
      left_.to = full ? found_.back().offset : std::max(left_.from, batch->header.base_offset);
      if (satisfied()) return;
    }
    left_.to = std::min(left_.to, from);
  }

  void look_in(const Chunk& chunk, const record::Batch& batch) {
    if (batch.header.has(record::BatchHeader::kControl)) return;
    const std::size_t wanted = search_.limit - found_.size();
    record::RecordReader reader{batch};
    std::deque<record::Record> matches;
    while (const std::optional<record::Record> each = reader.next()) {
      if (batch.header.codec() != record::Codec::kNone) budget_ -= inflated_size(*each);
      if (each->offset < left_.from || each->offset >= left_.to) continue;
      if (search_.key && each->key != *search_.key) continue;
      if (search_.newest_first) matches.push_front(*each);
      if (!search_.newest_first) matches.push_back(*each);
      if (matches.size() > wanted) matches.pop_back();
    }
    for (const record::Record& match : matches) keep(match, chunk.standing_of(batch.header));
  }

  static std::int64_t inflated_size(const record::Record& record) {
    constexpr std::int64_t kLeastOverhead = 7;
    return kLeastOverhead + std::ssize(record.key.value_or("")) + std::ssize(record.value.value_or("")) +
           std::ssize(record.headers);
  }

  void keep(const record::Record& record, Message::Standing standing) {
    Message& message = found_.emplace_back(Message{.partition = left_.index,
                                                   .offset = record.offset,
                                                   .timestamp = record.timestamp,
                                                   .standing = standing,
                                                   .key = excerpt(record.key, search_.excerpt_bytes),
                                                   .value = excerpt(record.value, search_.excerpt_bytes)});
    add_headers(message, record.headers, search_.excerpt_bytes);
  }

  Stretch left_;
  const Search& search_;
  std::int64_t budget_;
  std::int64_t stride_;
  std::deque<Message> found_;
};

// The walk whose next match comes first; null if none has any.
Walk* leader(std::vector<Walk>& walks, bool newest_first) {
  Walk* best = nullptr;
  for (Walk& walk : walks) {
    if (walk.found().empty()) continue;
    const Timestamp time = walk.found().front().timestamp;
    const Timestamp to_beat = best != nullptr ? best->found().front().timestamp : time;
    if (best == nullptr || (newest_first ? time > to_beat : time < to_beat)) best = &walk;
  }
  return best;
}

}  // namespace

Result<Findings> browse(std::vector<Stretch> stretches, const Search& search) {
  const auto unread =
      std::ranges::count_if(stretches, [](const Stretch& each) { return each.from < each.to; });
  std::vector<Walk> walks;
  walks.reserve(stretches.size());
  for (const Stretch& stretch : stretches) {
    const Result<> walked =
        walks.emplace_back(stretch, search, kBudgetBytes / std::max<std::int64_t>(unread, 1)).run();
    if (!walked) return refusal_of(walked);
  }
  Findings findings;
  while (findings.messages.size() < search.limit) {
    Walk* next = leader(walks, search.newest_first);
    if (next == nullptr) break;
    findings.messages.push_back(std::move(next->found().front()));
    next->found().pop_front();
  }
  std::ranges::transform(walks, stretches.begin(), &Walk::left);
  findings.left = std::move(stretches);
  return findings;
}

}  // namespace daftar::http
