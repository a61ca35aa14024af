#include "fetch_reply.h"

#include <algorithm>
#include <utility>

namespace daftar::broker {
namespace {

using protocol::FetchResponse;

constexpr std::int16_t kFetchStorageErrorFrom = 6;

bool differ(const partition::Watermarks& one, const partition::Watermarks& other) {
  return one.high != other.high || one.start != other.start || one.stable != other.stable;
}

}  // namespace

std::optional<Result<partition::Fetched>> FetchReply::read(const FetchSet::Entry& entry,
                                                           storage::Wait wait) const {
  if (!entry.partition) return refuse(entry.missing, "");
  // In a fetch, and nowhere else, Kafka takes any negative epoch for none.
  const LeaderEpoch epoch = std::max(entry.asked.current_leader_epoch, kNoLeaderEpoch);
  if (const ErrorCode error = entry.partition->check_epoch(epoch); error != ErrorCode::kNone) {
    return refuse(error, "");
  }
  const auto own_limit = static_cast<std::size_t>(std::max(entry.asked.partition_max_bytes, 0));
  const std::size_t left = terms_.max_bytes - std::min(terms_.max_bytes, bytes_);
  return entry.partition->fetch(
      entry.asked.fetch_offset,
      {std::min(own_limit, left), terms_.at_least_one && bytes_ == 0, terms_.isolation}, wait);
}

bool FetchReply::fill(FetchSet& set, storage::Wait wait) {
  results_.reserve(set.candidates().size());
  while (results_.size() < set.candidates().size()) {
    FetchSet::Entry& entry = set[set.candidates()[results_.size()]];
    auto result = read(entry, wait);
    if (!result) return false;
    urgent_ = urgent_ || !*result || (*result)->more;
    if (*result) {
      bytes_ += (*result)->records.bytes.size();
      const partition::Watermarks& marks = (*result)->watermarks;
      entry.counted_bytes = marks.bytes;
      entry.withheld = marks.visible_end(terms_.isolation) < marks.high;
    }
    results_.push_back(std::move(*result));
  }
  return true;
}

FetchResponse::Partition FetchReply::answer(const FetchSet::Entry& entry,
                                            Result<partition::Fetched> result) const {
  FetchResponse::Partition answer{.partition_index = entry.asked.partition};
  if (!result) {
    const bool too_new =
        result.error().code == ErrorCode::kKafkaStorageError && terms_.version < kFetchStorageErrorFrom;
    answer.error = too_new ? ErrorCode::kNotLeaderOrFollower : result.error().code;
    return answer;
  }
  answer.high_watermark = result->watermarks.high;
  answer.last_stable_offset = result->watermarks.stable;
  answer.log_start_offset = result->watermarks.start;
  answer.records = std::move(result->records);
  if (terms_.isolation == partition::Isolation::kCommitted) {
    auto& aborted = answer.aborted_transactions.emplace();
    for (const storage::AbortedRange& range : result->aborted)
      aborted.push_back({range.producer, range.first});
  }
  return answer;
}

FetchResponse FetchReply::finish(FetchSet& set) && {
  FetchResponse response;
  const FetchSet::TopicName* listed = nullptr;
  std::vector<std::size_t> starved;
  std::vector<std::size_t> served;
  for (std::size_t i = 0; i < results_.size(); ++i) {
    const std::size_t place = set.candidates()[i];
    FetchSet::Entry& entry = set[place];
    Result<partition::Fetched>& result = results_[i];
    const bool has_records = result && !result->records.bytes.empty();
    if (has_records) {
      served.push_back(place);
      entry.partition->count_served(result->records.bytes.size());
    } else if (!result || result->more) {
      starved.push_back(place);
    }
    const bool changed = !result || !entry.reported || differ(*entry.reported, result->watermarks);
    if (terms_.incremental && !changed && !has_records) continue;
    entry.reported = result ? std::optional{result->watermarks} : std::nullopt;

    auto& topics = response.responses;
    if (std::exchange(listed, entry.topic) != entry.topic) topics.push_back({listed->second, listed->first});
    topics.back().partitions.push_back(answer(entry, std::move(result)));
  }
  // Those that got no room this time go first next time.
  starved.insert(starved.end(), served.begin(), served.end());
  set.keep_candidates(std::move(starved));
  return response;
}

}  // namespace daftar::broker
