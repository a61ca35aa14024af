#include "daftar/group/coordinator.h"

#include <algorithm>
#include <boost/uuid/uuid_io.hpp>
#include <iterator>
#include <set>

#include "admin.h"
#include "daftar/base/result.h"
#include "daftar/group/java_string.h"
#include "heartbeats.h"
#include "offsets.h"
#include "removal.h"
#include "shard.h"
#include "stored_strings.h"

namespace daftar::group {
namespace {

using replay::Held;

constexpr std::int16_t kLeaveBatchesFrom = 3;
constexpr std::int16_t kFetchBatchesFrom = 8;

// The name, a dash and a UUID. A name too long for that to be stored is cut short between two characters.
std::string member_id(std::string_view name, const Uuid& random) {
  boost::uuids::uuid uuid{};
  std::ranges::copy(random.bytes, uuid.begin());
  const std::string suffix = boost::uuids::to_string(uuid);

  const auto continues_character = [](char byte) {
    return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80U;
  };
  std::size_t kept = std::min(name.size(), kMaxStoredString - suffix.size() - 1);
  while (kept > 0 && kept < name.size() && continues_character(name[kept])) --kept;
  return fmt::format("{}-{}", name.substr(0, kept), suffix);
}

ErrorCode check(const protocol::JoinGroupRequest& request, const config::BrokerConfig& config) {
  if (request.group_id.empty()) return ErrorCode::kInvalidGroupId;
  const Millis session{request.session_timeout_ms};
  const bool allowed =
      config.group_min_session_timeout <= session && session <= config.group_max_session_timeout;
  return allowed ? ErrorCode::kNone : ErrorCode::kInvalidSessionTimeout;
}

// A KIP-848 group becomes classic if it is empty.
void join_classic(Group& group, Join& join, Turn& turn) {
  if (group.share) return join.refuse(ErrorCode::kInconsistentGroupProtocol, "", turn);
  if (group.consumer) {
    const std::string& id = join.request.member_id;
    if (!group.consumer->empty()) return join.refuse(ErrorCode::kInconsistentGroupProtocol, "", turn);
    if (!id.empty()) return join.refuse(ErrorCode::kUnknownMemberId, id, turn);
    turn.records.emplace_back(EpochRecord{group.id()});
    group.classic.resume(group.stored, join.config, turn);  // For the time at which it emptied.
  }
  const std::size_t before = group.classic.size();
  group.classic.join(join, turn);
  if (group.classic.size() > before) group.fence.member_joined(turn);
}

Held<protocol::ConsumerGroupHeartbeatResponse> refused(const Refusal& refusal, Ticket ticket) {
  return {{.error = refusal.code, .error_message = refusal.message}, ticket};
}

Held<protocol::ConsumerGroupHeartbeatResponse> take_beat(Shard& shard, Beat beat) {
  const auto enrolled = shard.ask([&](GroupTable& table, Turn& turn) { return enrol(table, beat, turn); });
  if (!enrolled.reply) return refused(enrolled.reply.error(), enrolled.ticket);
  if (beat.leaves())
    return {{.member_id = std::string{beat.member}, .member_epoch = beat.request.member_epoch},
            enrolled.ticket};

  auto answered = shard.ask([&](GroupTable& table, Turn& turn) { return answer(table, beat, turn); });
  if (!answered.reply) return refused(answered.reply.error(), answered.ticket);
  return {std::move(*answered.reply), answered.ticket};
}

// Takes one shard's part of a reply, which must then wait for that shard too.
template <class Whole, class Part>
Part take(Held<Whole>& whole, Held<Part> part) {
  whole.ticket = std::max(whole.ticket, part.ticket);
  return std::move(part.reply);
}

}  // namespace

Coordinator::Coordinator(Environment environment, ConfigSource config, const partition::Topics& topics,
                         std::vector<std::unique_ptr<replay::StateLog>> logs, HasRoom has_room,
                         GroupConfigSource group_config)
    : random_(environment.random),
      config_(std::move(config)),
      has_room_(std::move(has_room)),
      group_config_(std::move(group_config)),
      topics_(topics) {
  invariant(!logs.empty(), "the offsets topic has a partition");
  // Replay may throw, so no shard sets a timer until all of them are through it.
  for (auto& log : logs)
    shards_.push_back(std::make_unique<Shard>(environment, config_, has_room_, group_count_, std::move(log)));

  const auto settings = config_();
  for (const auto& shard : shards_) {
    shard->tell([&](GroupTable& table, Turn& turn) {
      // Retention waits for a group only while it has offsets.
      table.spare_offsets_if(
          [this](std::string_view id) { return group_config_(id).retention_hold.value_or(false); });
      table.resume(*settings, topics_, turn);
      for (const Group& group : table.groups()) remove_orphaned_offsets(group, table.staged(), topics_, turn);
    });
  }
}

Coordinator::~Coordinator() = default;

std::int32_t Coordinator::partition_for(std::string_view group) const {
  return static_cast<std::int32_t>(shard_of(group, shards_.size()));
}

Shard& Coordinator::shard_for(std::string_view group) const {
  return *shards_[static_cast<std::size_t>(partition_for(group))];
}

void Coordinator::join(const Caller& caller, const protocol::JoinGroupRequest& request,
                       Answer<protocol::JoinGroupResponse> answer) {
  const auto config = config_();
  Join join{caller, request, *config, {}, Terms::of(request), std::move(answer)};
  if (request.member_id.empty()) {
    const auto& instance = request.group_instance_id;
    join.fresh_id = member_id(instance ? *instance : caller.client_id, random_.uuid());
  }
  shard_for(request.group_id).tell([&](GroupTable& table, Turn& turn) {
    const ErrorCode error = table.stopped() ? ErrorCode::kNotCoordinator : check(request, *config);
    if (error != ErrorCode::kNone) return join.refuse(error, request.member_id, turn);
    if (request.member_id.empty()) {
      const Result<> created = table.create(request.group_id, *config, turn);
      if (!created) return join.refuse(created.error().code, "", turn);
    }
    if (!table.with_group(request.group_id, [&](Group& group) { join_classic(group, join, turn); })) {
      join.refuse(ErrorCode::kUnknownMemberId, request.member_id, turn);
    }
  });
}

void Coordinator::sync(const protocol::SyncGroupRequest& request,
                       Answer<protocol::SyncGroupResponse> answer) {
  const bool paused = group_config_(request.group_id).paused;
  shard_for(request.group_id).tell([&](GroupTable& table, Turn& turn) {
    if (table.stopped()) return turn.answer(answer, {.error = ErrorCode::kNotCoordinator});
    if (request.group_id.empty()) return turn.answer(answer, {.error = ErrorCode::kInvalidGroupId});
    const auto sync = [&](Group& group) {
      group.withhold_if(paused, turn);
      group.classic.sync(request, answer, turn);
    };
    if (!table.with_group(request.group_id, sync))
      turn.answer(answer, {.error = ErrorCode::kUnknownMemberId});
  });
}

Held<protocol::HeartbeatResponse> Coordinator::heartbeat(const protocol::HeartbeatRequest& request) {
  if (request.group_id.empty()) return {{.error = ErrorCode::kInvalidGroupId}};
  const bool paused = group_config_(request.group_id).paused;
  return shard_for(request.group_id).ask([&](GroupTable& table, Turn& turn) {
    protocol::HeartbeatResponse response{.error = ErrorCode::kUnknownMemberId};
    table.with_group(request.group_id, [&](Group& group) {
      group.withhold_if(paused, turn);
      response.error = group.classic.heartbeat(
          {request.member_id, request.group_instance_id, request.generation_id}, turn);
      if (response.error != ErrorCode::kNone) group.fence.claim_refused(request.generation_id, turn);
    });
    return response;
  });
}

Held<protocol::LeaveGroupResponse> Coordinator::leave(const protocol::LeaveGroupRequest& request,
                                                      std::int16_t version) {
  if (request.group_id.empty()) return {{.error = ErrorCode::kInvalidGroupId}};
  protocol::LeaveGroupResponse response;
  if (version < kLeaveBatchesFrom)
    response.members.push_back({request.member_id, {}, ErrorCode::kUnknownMemberId});
  for (const auto& member : request.members) {
    response.members.push_back({member.member_id, member.group_instance_id, ErrorCode::kUnknownMemberId});
  }
  const Ticket ticket = shard_for(request.group_id).tell([&](GroupTable& table, Turn& turn) {
    table.with_group(request.group_id,
                     [&](Group& group) { group.membership().leave(response.members, turn); });
  });
  if (version < kLeaveBatchesFrom) response.error = response.members.front().error;
  return {std::move(response), ticket};
}

Held<protocol::ConsumerGroupHeartbeatResponse> Coordinator::heartbeat(
    const Caller& caller, const protocol::ConsumerGroupHeartbeatRequest& request,
    const config::GroupConfig& group_config) {
  if (const Result<> valid = check_heartbeat(request, caller.version); !valid)
    return refused(valid.error(), {});
  const auto config = config_();
  const std::string member = request.member_id.empty() ? to_string(random_.uuid()) : request.member_id;
  const Rules rules = Rules::of(Kind::kConsumer, *config, group_config);
  return take_beat(shard_for(request.group_id), {caller, request, *config, group_config, rules, topics_,
                                                 member, check_pattern(request.subscribed_topic_regex)});
}

Held<protocol::ShareGroupHeartbeatResponse> Coordinator::share_heartbeat(
    const Caller& caller, const protocol::ShareGroupHeartbeatRequest& request,
    const config::GroupConfig& group_config) {
  const auto said = as_consumer(request, group_config);
  if (!said) return refused(said.error(), {});
  const auto config = config_();
  const Rules rules = Rules::of(Kind::kShare, *config, group_config);
  return take_beat(shard_for(request.group_id),
                   {caller, *said, *config, group_config, rules, topics_, request.member_id, {}});
}

Held<Result<>> Coordinator::claim_idle_share_group(std::string_view group, bool create) {
  const auto config = config_();
  return shard_for(group).ask([&](GroupTable& table, Turn& turn) {
    return group::claim_idle_share_group(table, group, create, *config, turn);
  });
}

bool Coordinator::is_share_group(std::string_view group) const {
  const auto look = [&](const GroupTable& table) { return table.find(group) && table.find(group)->share; };
  return shard_for(group).read(look).reply;
}

Held<protocol::OffsetCommitResponse> Coordinator::commit_offsets(const protocol::OffsetCommitRequest& request,
                                                                 std::int16_t version) {
  const auto config = config_();
  return shard_for(request.group_id).ask([&](GroupTable& table, Turn& turn) {
    return group::commit_offsets(table, request, {version, *config, topics_}, turn);
  });
}

Held<protocol::TxnOffsetCommitResponse> Coordinator::stage_offsets(
    const protocol::TxnOffsetCommitRequest& request, std::int16_t version,
    std::optional<Timestamp> transaction_began) {
  const auto config = config_();
  Commit commit{version, *config, topics_};
  if (transaction_began) commit.transaction_began = *transaction_began;
  return shard_for(request.group_id).ask([&](GroupTable& table, Turn& turn) {
    return group::stage_offsets(table, request, commit, turn);
  });
}

Ticket Coordinator::settle_offsets(std::int32_t offsets_partition, ProducerId producer, bool commit) {
  if (offsets_partition < 0 || offsets_partition >= std::ssize(shards_)) return {};
  return shards_[static_cast<std::size_t>(offsets_partition)]->tell([&](const GroupTable& table, Turn& turn) {
    group::settle_offsets(table.staged(), producer, commit, turn);
  });
}

Held<protocol::OffsetFetchResponse> Coordinator::fetch_offsets(const protocol::OffsetFetchRequest& request,
                                                               std::int16_t version) const {
  Held<protocol::OffsetFetchResponse> held;
  ReplyBudget budget;
  const auto fetch = [&](const protocol::OffsetFetchRequest::Group& asked) {
    const Fetch what{asked.group_id, asked.member_id,        asked.member_epoch,
                     asked.topics,   request.require_stable, version,
                     topics_};
    const auto look = [&](const GroupTable& table) { return group::fetch_offsets(table, what, budget); };
    return take(held, shard_for(asked.group_id).read(look));
  };
  if (version >= kFetchBatchesFrom) {
    for (const auto& asked : request.groups) held.reply.groups.push_back(fetch(asked));
  } else {
    protocol::OffsetFetchResponse::Group only =
        fetch({.group_id = request.group_id, .topics = request.topics});
    held.reply.topics = std::move(only.topics);
    held.reply.error = only.error;
  }
  return held;
}

Held<protocol::OffsetDeleteResponse> Coordinator::delete_offsets(
    const protocol::OffsetDeleteRequest& request) {
  return shard_for(request.group_id).ask([&](const GroupTable& table, Turn& turn) {
    return group::delete_offsets(table, request, topics_, turn);
  });
}

Held<protocol::ListGroupsResponse> Coordinator::list_groups(
    const protocol::ListGroupsRequest& request) const {
  Held<protocol::ListGroupsResponse> held;
  const ListFilter filter{request};
  for (const auto& shard : shards_) {
    auto listed =
        take(held, shard->read([&](const GroupTable& table) { return group::list_groups(table, filter); }));
    std::ranges::move(listed, std::back_inserter(held.reply.groups));
  }
  return held;
}

Held<protocol::DescribeGroupsResponse> Coordinator::describe_groups(
    const protocol::DescribeGroupsRequest& request, std::int16_t version) const {
  Held<protocol::DescribeGroupsResponse> held;
  ReplyBudget budget;
  for (const std::string& id : request.groups) {
    const auto describe = [&](const GroupTable& table) { return describe_group(table, id, version, budget); };
    held.reply.groups.push_back(take(held, shard_for(id).read(describe)));
  }
  return held;
}

Held<protocol::ConsumerGroupDescribeResponse> Coordinator::describe_groups(
    const protocol::ConsumerGroupDescribeRequest& request) const {
  Held<protocol::ConsumerGroupDescribeResponse> held;
  ReplyBudget budget;
  for (const std::string& id : request.group_ids) {
    const auto describe = [&](const GroupTable& table) {
      return describe_consumer_group(table, id, Kind::kConsumer, topics_, budget);
    };
    held.reply.groups.push_back(take(held, shard_for(id).read(describe)));
  }
  return held;
}

Held<protocol::ShareGroupDescribeResponse> Coordinator::describe_share_groups(
    const protocol::ShareGroupDescribeRequest& request) const {
  Held<protocol::ShareGroupDescribeResponse> held;
  ReplyBudget budget;
  for (const std::string& id : request.group_ids) {
    const auto describe = [&](const GroupTable& table) {
      return describe_consumer_group(table, id, Kind::kShare, topics_, budget);
    };
    held.reply.groups.push_back(as_share_group(take(held, shard_for(id).read(describe))));
  }
  return held;
}

Held<protocol::DeleteGroupsResponse> Coordinator::delete_groups(
    const protocol::DeleteGroupsRequest& request) {
  Held<protocol::DeleteGroupsResponse> held;
  std::set<std::string_view> seen;
  for (const std::string& id : request.groups_names) {
    if (!seen.insert(id).second) continue;
    const auto remove = [&](const GroupTable& table, Turn& turn) { return delete_group(table, id, turn); };
    held.reply.results.push_back({id, take(held, shard_for(id).ask(remove))});
  }
  return held;
}

Ticket Coordinator::topic_deleted(std::string_view name) {
  Ticket latest{};
  for (const auto& shard : shards_) {
    const Ticket ticket = shard->tell([&](GroupTable& table, Turn& turn) {
      table.with_each_group([&](Group& group) {
        remove_topic_offsets(group, table.staged(), name, turn);
        group.membership().topic_changed(name, 0, turn);
      });
    });
    latest = std::max(latest, ticket);
  }
  return latest;
}

void Coordinator::topic_grew(std::string_view name) {
  const partition::TopicPtr topic = topics_.find(name);
  if (!topic) return;
  const auto partitions = static_cast<std::int32_t>(topic->partitions.size());
  for (const auto& shard : shards_) {
    shard->tell([&](GroupTable& table, Turn& turn) {
      table.with_each_group([&](Group& group) { group.membership().topic_changed(name, partitions, turn); });
    });
  }
}

void Coordinator::stop() {
  for (const auto& shard : shards_) shard->tell([](GroupTable& table, Turn& turn) { table.stop(turn); });
}

}  // namespace daftar::group
