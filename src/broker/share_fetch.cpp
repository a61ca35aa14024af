#include <algorithm>
#include <map>

#include "admin_rules.h"
#include "daftar/broker/services.h"
#include "daftar/group/coordinator.h"
#include "daftar/group/java_string.h"
#include "daftar/partition/partition.h"
#include "daftar/queue/queues.h"
#include "share_handlers.h"
#include "share_sessions.h"

namespace daftar::broker {

namespace {

using protocol::ShareAcknowledgeRequest;
using protocol::ShareAcknowledgeResponse;
using protocol::ShareFetchRequest;
using protocol::ShareFetchResponse;
using queue::PartitionId;

constexpr std::size_t kLongestMemberId = 36;

// What a request has done to its session.
struct Visited {
  std::vector<queue::Acks> acks;
  std::vector<std::pair<PartitionId, Refusal>> refused;
};

// The entry for a partition, which is added unless it is there.
template <class Response>
class Entries {
 public:
  explicit Entries(Response& response) : topics_(response.responses) {}

  typename Response::Partition& operator[](const PartitionId& id) {
    const auto [topic, new_topic] = topic_places_.try_emplace(id.topic, topics_.size());
    if (new_topic) topics_.push_back({id.topic});
    auto& partitions = topics_[topic->second].partitions;
    const auto [place, fresh] = places_.try_emplace(id, partitions.size());
    if (fresh) partitions.push_back({.partition_index = id.partition});
    return partitions[place->second];
  }

 private:
  std::vector<typename Response::Topic>& topics_;
  std::map<TopicId, std::size_t> topic_places_;
  std::map<PartitionId, std::size_t> places_;
};

Result<> check_names(const auto& request) {
  if (request.group_id.value_or("").empty())
    return refuse(ErrorCode::kInvalidRequest, "the request names no group");
  if (!request.member_id || request.member_id->empty() ||
      group::java_length(*request.member_id) > kLongestMemberId) {
    return refuse(ErrorCode::kInvalidRequest, "a member id has 1 to {} characters", kLongestMemberId);
  }
  return {};
}

Result<> forbidden() { return refuse(ErrorCode::kTopicAuthorizationFailed, "Topic authorization failed."); }

Result<> check_partition(const partition::TopicPtr& topic, std::int32_t index) {
  if (!topic) return refuse(ErrorCode::kUnknownTopicId, "no topic has that id");
  if (!topic->find(index))
    return refuse(ErrorCode::kUnknownTopicOrPartition, "{} has no partition {}", topic->name, index);
  return {};
}

template <class Request>
Result<Visited> visit(Call& call, const Request& request, std::vector<PartitionId> leaving = {}) {
  constexpr bool kFetches = std::is_same_v<Request, ShareFetchRequest>;
  queue::Visit visit{*request.member_id, request.share_session_epoch, ShareSessions::of(call).id(),
                     request.is_renew_ack, kFetches};
  visit.leaving = std::move(leaving);
  Visited visited;
  for (const auto& [topic_id, partitions] : request.topics) {
    const partition::TopicPtr topic = call.services.topics.find(topic_id);
    const bool readable = topic && call.access().allows(acl::Operation::kRead, acl::topic(topic->name));
    if (kFetches && readable) visit.topics.push_back(topic);
    for (const auto& [index, batches] : partitions) {
      const PartitionId id{topic_id, index};
      const Result<> known = check_partition(topic, index);
      if (!kFetches || !batches.empty())
        visit.acks.push_back({id, batches, topic && !readable ? forbidden() : known});
      if (kFetches && known) visit.joining.push_back(id);
      if (kFetches && !known)
        visited.refused.emplace_back(id, (topic && !readable ? forbidden() : known).error());
    }
  }
  if (const Result<> outcome = call.services.queues.visit(*request.group_id, visit); !outcome)
    return refusal_of(outcome);
  for (const PartitionId& id : call.peer.share_sessions->follow(call, *request.group_id, visit))
    visited.refused.emplace_back(id, forbidden().error());
  visited.acks = std::move(visit.acks);
  return visited;
}

// A session may come before its member's first heartbeat, but its group's id must not be another kind's.
Result<> check_opening(Call& call, const ShareFetchRequest& request) {
  for (const auto& topic : request.topics) {
    if (std::ranges::any_of(topic.partitions,
                            [](const auto& each) { return !each.acknowledgement_batches.empty(); })) {
      return refuse(ErrorCode::kInvalidRequest, "the request that opens a share session cannot acknowledge");
    }
  }
  group::Coordinator& groups = call.services.groups;
  if (groups.is_share_group(*request.group_id)) return {};
  const Result<> claimed = call.take(groups.claim_idle_share_group(*request.group_id, true));
  return groups.is_share_group(*request.group_id) ? Result<>{} : claimed;
}

Result<Visited> visit_to_fetch(Call& call, const ShareFetchRequest& request) {
  if (request.is_renew_ack && (request.max_wait_ms != 0 || request.min_bytes != 0 || request.max_bytes != 0 ||
                               request.max_records != 0)) {
    return refuse(ErrorCode::kInvalidRequest,
                  "a fetch that renews must have 0 for its wait, bytes and records");
  }
  if (request.share_session_epoch == protocol::kOpenShareSession) {
    if (const Result<> allowed = check_opening(call, request); !allowed) return refusal_of(allowed);
  }
  std::vector<PartitionId> leaving;
  for (const auto& [topic_id, partitions] : request.forgotten_topics_data) {
    for (const std::int32_t index : partitions) leaving.push_back({topic_id, index});
  }
  return visit(call, request, std::move(leaving));
}

queue::Appetite appetite_of(const ShareFetchRequest& request, const config::BrokerConfig& config,
                            std::size_t affordable) {
  const auto bytes = [&](std::int32_t asked) {
    return std::min(affordable,
                    static_cast<std::size_t>(std::clamp<std::int64_t>(asked, 0, config.fetch_max_bytes)));
  };
  return {
      .max_records = request.max_records,
      .min_bytes = bytes(request.min_bytes),
      .max_bytes = bytes(request.max_bytes),
      .max_wait = Millis{request.max_wait_ms},
      .whole_batches = request.acquire_mode == protocol::AcquireMode::kBatchOptimized,
      .batch_size = request.acquire_mode == protocol::AcquireMode::kBatchOptimized ? request.batch_size : 0};
}

void count_served(const partition::Topics& topics, const std::vector<queue::Portion>& portions) {
  for (const queue::Portion& portion : portions) {
    const partition::TopicPtr topic = topics.find(portion.partition.topic);
    if (partition::Partition* source = topic ? topic->find(portion.partition.partition) : nullptr)
      source->count_served(portion.records.bytes.size());
  }
}

ShareFetchResponse response_of(const Visited& visited, std::vector<queue::Portion> portions,
                               Millis lock_duration) {
  ShareFetchResponse response{.acquisition_lock_timeout_ms =
                                  static_cast<std::int32_t>(lock_duration.count())};
  Entries entries{response};
  for (queue::Portion& portion : portions) {
    entries[portion.partition] =
        with_outcome(ShareFetchResponse::Partition{.partition_index = portion.partition.partition,
                                                   .records = std::move(portion.records),
                                                   .acquired_records = std::move(portion.acquired)},
                     portion.outcome);
  }
  for (const auto& [id, refusal] : visited.refused) entries[id] = refused(entries[id], refusal);
  for (const queue::Acks& acks : visited.acks) {
    ShareFetchResponse::Partition& entry = entries[acks.partition];
    if (acks.outcome) continue;
    entry.acknowledge_error = acks.outcome.error().code;
    entry.acknowledge_error_message = acks.outcome.error().message;
  }
  return response;
}

}  // namespace

void handle(Call& call, const ShareFetchRequest& request, Reply<ShareFetchResponse> reply) {
  Result<Visited> visited = check_names(request).and_then([&] { return visit_to_fetch(call, request); });
  if (!visited) {
    // Clients try again at once, so a broker that is at its limit has them wait first.
    const bool full = visited.error().code == ErrorCode::kShareSessionLimitReached;
    return call.peer.loop->post_after(
        Millis{full ? std::clamp(request.max_wait_ms, 0, 30'000) : 0},
        [reply = std::move(reply), why = visited.error(), ticket = call.ticket] {
          reply(refused(ShareFetchResponse{}, why), ticket);
        });
  }
  const catalog::Catalog& catalog = call.services.catalog;
  queue::Appetite appetite =
      appetite_of(request, *catalog.broker_config(), call.services.memory.fetch_portion());
  appetite.may_read = call.peer.share_sessions->may_read(*request.group_id, *request.member_id);
  call.services.queues.take(
      *request.group_id, *request.member_id, std::move(appetite),
      [reply = std::move(reply), visited = std::move(*visited), earlier = call.ticket,
       &topics = call.services.topics, lock = catalog.group_config(*request.group_id)->share_lock_duration](
          std::vector<queue::Portion> portions, Ticket ticket) {
        count_served(topics, portions);
        reply(response_of(visited, std::move(portions), lock), std::max(earlier, ticket));
      });
}

ShareAcknowledgeResponse handle(Call& call, const ShareAcknowledgeRequest& request) {
  const Result<Visited> visited = check_names(request).and_then([&]() -> Result<Visited> {
    if (request.share_session_epoch != protocol::kOpenShareSession) return visit(call, request);
    return refuse(ErrorCode::kInvalidShareSessionEpoch, "only a fetch can open a share session");
  });
  if (!visited) return refused(ShareAcknowledgeResponse{}, visited.error());
  call.hold_until(call.services.queues.settle(*request.group_id));
  const Millis lock = call.services.catalog.group_config(*request.group_id)->share_lock_duration;
  ShareAcknowledgeResponse response{.acquisition_lock_timeout_ms = static_cast<std::int32_t>(lock.count())};
  Entries entries{response};
  for (const queue::Acks& acks : visited->acks)
    entries[acks.partition] = with_outcome(entries[acks.partition], acks.outcome);
  return response;
}

}  // namespace daftar::broker
