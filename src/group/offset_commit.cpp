#include <algorithm>
#include <limits>
#include <set>

#include "daftar/group/java_string.h"
#include "offsets.h"

namespace daftar::group {
namespace {

using Plain = protocol::OffsetCommitRequest;
using Transactional = protocol::TxnOffsetCommitRequest;
using Offers = std::vector<OffsetRecord>;

// Older versions are told ILLEGAL_GENERATION instead of GROUP_ID_NOT_FOUND or STALE_MEMBER_EPOCH.
constexpr std::int16_t kPlainGroupErrorsFrom = 9;
constexpr std::int16_t kTransactionalGroupErrorsFrom = 6;

Timestamp expiry_time(const Plain& request, Timestamp now) {
  constexpr std::int64_t kBrokerDefault = -1;
  if (request.retention_time_ms == kBrokerDefault) return kNoTimestamp;
  return now +
         std::clamp(request.retention_time_ms, Timestamp{0}, std::numeric_limits<Timestamp>::max() - now);
}

template <class Request>
CommittedOffset offset_of(const Request& request, const typename Request::Partition& offered, Timestamp now) {
  CommittedOffset offset{.offset = offered.committed_offset,
                         .leader_epoch = offered.committed_leader_epoch,
                         .metadata = offered.committed_metadata.value_or(""),
                         .committed_at = now};
  if constexpr (std::is_same_v<Request, Plain>) {
    if (offered.commit_timestamp >= 0) offset.committed_at = offered.commit_timestamp;
    offset.expires_at = expiry_time(request, now);
  }
  return offset;
}

bool too_large(const std::optional<std::string>& metadata, const config::BrokerConfig& config) {
  // Despite the setting's name, Kafka counts characters.
  const auto limit = static_cast<std::size_t>(config.offset_metadata_max_bytes);
  return metadata && metadata->size() > limit && java_length(*metadata) > limit;
}

// Answers for one topic's partitions as if the group took the commit, and adds an offer for each good one.
template <class Request>
auto propose(const Request& request, const typename Request::Topic& asked, const Commit& commit,
             Offers& offers, Turn& turn) {
  const bool by_id = commit.version >= Request::kTopicIdsFrom;
  const partition::TopicPtr topic =
      by_id ? commit.topics.find(asked.topic_id) : commit.topics.find(asked.name);
  if (topic && by_id) turn.pinned.push_back(topic);

  typename Request::Response::Topic answer{asked.name, asked.topic_id};
  answer.partitions.reserve(asked.partitions.size());
  for (const auto& offered : asked.partitions) {
    ErrorCode error = ErrorCode::kNone;
    if (!topic || !topic->find(offered.partition_index)) {
      error = !topic && by_id ? ErrorCode::kUnknownTopicId : ErrorCode::kUnknownTopicOrPartition;
    } else if (too_large(offered.committed_metadata, commit.config)) {
      error = ErrorCode::kOffsetMetadataTooLarge;
    } else {
      offers.push_back({request.group_id, by_id ? topic->name : asked.name, offered.partition_index,
                        offset_of(request, offered, turn.wall)});
    }
    answer.partitions.push_back({offered.partition_index, error});
  }
  return answer;
}

// A commit that only replaces offsets with ones no larger always fits. Staged offsets replace none.
bool fits(const GroupTable& table, const Offers& offers, std::size_t bytes, bool staged) {
  if (table.offset_bytes() + bytes <= kMaxShardOffsetBytes) return true;
  return std::ranges::all_of(offers, [&](const OffsetRecord& offer) {
    const Group* const group = staged ? nullptr : table.find(offer.group);
    return group && stored_size(offer) <= stored_size(offer.group, offer.topic,
                                                      group->offsets.find(offer.topic, offer.partition));
  });
}

ErrorCode admit_to(Group& group, const Offer& offer, Turn& turn) {
  Membership& members = group.membership();
  if (offer.claim.generation < 0 && !offer.transactional && group.fence.distrusts_commit(members.empty()))
    return ErrorCode::kUnknownMemberId;
  const ErrorCode error = members.admit_commit(offer, turn);
  if (error != ErrorCode::kNone) group.fence.claim_refused(offer.claim.generation, turn);
  return error;
}

// A producer that cannot say whom it commits for would die of a refusal, so its offsets lose to the seek
// instead.
bool loses_to_seek(const GroupTable& table, const Transactional& request, const Commit& commit) {
  const Group* const group = table.find(request.group_id);
  return group && request.generation_id_or_member_epoch < 0 &&
         group->fence.distrusts_transaction(commit.transaction_began, group->membership().empty());
}

template <class Request>
ErrorCode admit(GroupTable& table, const Request& request, const Offers& offers, const Commit& commit,
                Turn& turn) {
  constexpr bool kTransactional = std::is_same_v<Request, Transactional>;
  if (kTransactional && request.group_id.empty()) return ErrorCode::kInvalidGroupId;
  if (const Group* const group = table.find(request.group_id); group && group->share)
    return ErrorCode::kGroupIdNotFound;  // In every version, unlike that for a missing group.
  std::size_t bytes = 0;
  for (const OffsetRecord& offer : offers) bytes += stored_size(offer);
  if (bytes > kMaxCommitBytes) return ErrorCode::kInvalidCommitOffsetSize;
  if (!fits(table, offers, bytes, kTransactional)) {
    turn.notes.push_back(
        fmt::format("Group {:.200} cannot add offsets: its partition of {} would hold over {} MiB of them",
                    request.group_id, partition::kOffsetsTopic, kMaxShardOffsetBytes / kMiB));
    return ErrorCode::kInvalidCommitOffsetSize;
  }

  const Claim claim{request.member_id, request.group_instance_id, request.generation_id_or_member_epoch};
  if (claim.generation < 0) {
    if (const Result<> created = table.create(request.group_id, commit.config, turn); !created)
      return created.error().code;
  }
  if (commit.overrules_members) return ErrorCode::kNone;
  ErrorCode error = ErrorCode::kGroupIdNotFound;
  table.with_group(request.group_id, [&](Group& group) {
    error = admit_to(group, {claim, kTransactional, commit.version, offers, commit.topics}, turn);
  });

  const bool recent = error == ErrorCode::kGroupIdNotFound || error == ErrorCode::kStaleMemberEpoch;
  const bool understood =
      commit.version >= (kTransactional ? kTransactionalGroupErrorsFrom : kPlainGroupErrorsFrom);
  return recent && !understood ? ErrorCode::kIllegalGeneration : error;
}

bool exists(const protocol::OffsetCommitResponse::Partition& partition) {
  return partition.error != ErrorCode::kUnknownTopicOrPartition &&
         partition.error != ErrorCode::kUnknownTopicId;
}

// Leaves in `offers` the offsets that the group takes.
template <class Request>
auto decide(GroupTable& table, const Request& request, const Commit& commit, Offers& offers, Turn& turn) {
  typename Request::Response response;
  response.topics.reserve(request.topics.size());
  bool any_exists = false;
  for (const auto& asked : request.topics) {
    response.topics.push_back(propose(request, asked, commit, offers, turn));
    any_exists = any_exists || std::ranges::any_of(response.topics.back().partitions, exists);
  }

  const ErrorCode error = any_exists ? admit(table, request, offers, commit, turn) : ErrorCode::kNone;
  if (error == ErrorCode::kNone) return response;
  offers.clear();
  for (auto& topic : response.topics) {
    for (auto& partition : topic.partitions) {
      if (exists(partition)) partition.error = error;
    }
  }
  return response;
}

// Sees to it that what was staged for the partition below `rank` can no longer replace the winner.
void overtake(const StagedOffsets& staged, const OffsetRecord& winner, std::int64_t rank, Turn& turn) {
  for (const auto& [key, loser] : staged.of(winner.group, winner.topic, winner.partition)) {
    if (loser.rank == StagedOffset::kOvertaken || loser.rank >= rank) continue;
    turn.records.emplace_back(
        StagedRecord{key.group, key.topic, key.partition, key.producer, StagedOffset{loser.offset}});
  }
}

}  // namespace

Plain::Response commit_offsets(GroupTable& table, const Plain& request, const Commit& commit, Turn& turn) {
  Offers offers;
  Plain::Response response = decide(table, request, commit, offers, turn);

  const StagedOffsets& staged = table.staged();
  const bool contested = !staged.of(request.group_id).empty();
  std::set<std::pair<std::string_view, std::int32_t>> seen;
  turn.records.reserve(turn.records.size() + offers.size());
  for (OffsetRecord& offer : offers) {
    if (contested && seen.emplace(offer.topic, offer.partition).second) {
      overtake(staged, offer, staged.next_rank(), turn);
    }
    turn.records.emplace_back(std::move(offer));
  }
  return response;
}

Transactional::Response stage_offsets(GroupTable& table, const Transactional& request, const Commit& commit,
                                      Turn& turn) {
  Offers offers;
  Transactional::Response response = decide(table, request, commit, offers, turn);
  const std::int64_t rank =
      loses_to_seek(table, request, commit) ? StagedOffset::kOvertaken : table.staged().next_rank();
  for (OffsetRecord& offer : offers) {
    turn.records.emplace_back(StagedRecord{offer.group, offer.topic, offer.partition, request.producer_id,
                                           StagedOffset{std::move(*offer.value), rank}});
  }
  return response;
}

void settle_offsets(const StagedOffsets& staged, ProducerId producer, bool commit, Turn& turn) {
  for (const StagedOffsets::Entry* entry : staged.by(producer)) {
    const auto& [key, mine] = *entry;
    if (commit && mine.rank != StagedOffset::kOvertaken) {
      OffsetRecord record{key.group, key.topic, key.partition, mine.offset};
      overtake(staged, record, mine.rank, turn);
      turn.records.emplace_back(std::move(record));
    }
    turn.records.emplace_back(key.tombstone());  // Last, since the others point into its key.
  }
}

}  // namespace daftar::group
