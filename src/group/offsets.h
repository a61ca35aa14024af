#pragma once

#include <limits>

#include "daftar/config/values.h"
#include "daftar/partition/topics.h"
#include "daftar/protocol/offsets.h"
#include "daftar/protocol/transactions.h"
#include "group_table.h"
#include "reply_budget.h"
#include "turn.h"

// The decisions about committed offsets. They look topics up under the shard's lock: a topic that is being
// deleted is then either not found, or has its offsets removed afterwards.
namespace daftar::group {

// What one commit may add to the log. Its group's id is stored with every offset, so the size of the request
// is no bound.
inline constexpr std::size_t kMaxCommitBytes = 4 * kMiB;
// What one shard may hold, committed and staged. It bounds what a deletion or a transaction's end writes at
// once.
inline constexpr std::size_t kMaxShardOffsetBytes = 64 * kMiB;

struct Commit {
  std::int16_t version = 0;
  const config::BrokerConfig& config;
  const partition::Topics& topics;
  bool overrules_members = false;  // It is a live seek.
  Timestamp transaction_began = std::numeric_limits<Timestamp>::max();
};

protocol::OffsetCommitResponse commit_offsets(GroupTable& table, const protocol::OffsetCommitRequest& request,
                                              const Commit& commit, Turn& turn);
protocol::TxnOffsetCommitResponse stage_offsets(GroupTable& table,
                                                const protocol::TxnOffsetCommitRequest& request,
                                                const Commit& commit, Turn& turn);
void settle_offsets(const StagedOffsets& staged, ProducerId producer, bool commit, Turn& turn);

struct Fetch {
  std::string_view group;
  const std::optional<std::string>& member;  // Null from a client that is none, or does not say.
  std::int32_t member_epoch = -1;
  const std::optional<std::vector<protocol::OffsetFetchRequest::Topic>>& wanted;  // Null for all.
  bool require_stable = false;
  std::int16_t version = 0;
  const partition::Topics& topics;
};

protocol::OffsetFetchResponse::Group fetch_offsets(const GroupTable& table, const Fetch& fetch,
                                                   ReplyBudget& budget);

protocol::OffsetDeleteResponse delete_offsets(const GroupTable& table,
                                              const protocol::OffsetDeleteRequest& request,
                                              const partition::Topics& topics, Turn& turn);

}  // namespace daftar::group
