#include "daftar/client/member.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "daftar/client/assignment.h"

namespace daftar::client {
namespace {

using namespace protocol;

constexpr std::int32_t kSessionTimeoutMs = 15'000;
constexpr std::int32_t kRebalanceTimeoutMs = 60'000;
constexpr Millis kHeartbeatInterval{1000};
// A rebalance waits for its slowest member, which by default may take five minutes.
constexpr std::chrono::minutes kLongestRebalance{10};

// Nothing if `wake` comes first.
template <class Request>
std::optional<typename Request::Response> call_and_wait(Connection& coordinator, const Request& request,
                                                        int wake) {
  coordinator.send(request);
  const Socket& socket = coordinator.socket();
  if (!await_readable(std::array{socket.descriptor(), wake}, Steady::now() + kLongestRebalance)) {
    throw Disconnected(fmt::format("no {} reply from {}", Request::kSpec.name, socket.address()));
  }
  if (!socket.readable()) return std::nullopt;
  return coordinator.receive<Request>();
}

bool means_rejoin(ErrorCode error) {
  using enum ErrorCode;
  return error == kMemberIdRequired || error == kRebalanceInProgress || error == kIllegalGeneration ||
         error == kUnknownMemberId;
}

}  // namespace

Member::Member(Cluster& cluster, std::string group, std::vector<std::string> topics)
    : cluster_(cluster), group_(std::move(group)), topics_(std::move(topics)) {}

Member::~Member() {
  heart_ = {};
  if (identity_.member_id.empty()) return;
  try {
    cluster_.coordinator(group_).call(
        LeaveGroupRequest{group_, identity_.member_id, {{identity_.member_id}}});
  } catch (const Error&) {
    return;  // Its session runs out instead.
  }
}

std::optional<Partitions> Member::join(int wake) {
  heart_ = {};
  auto assigned =
      Patience{cluster_, Patience::With::kDisconnectionsToo}.retry([&] { return try_to_join(wake); });
  if (!assigned) return std::nullopt;
  // A kafkajs leader hands out its own topics, whatever the others subscribe to.
  std::erase_if(*assigned, [&](const TopicPartition& partition) {
    return std::ranges::count(topics_, partition.topic) == 0;
  });
  must_join_ = false;
  heart_ = std::jthread{[this, options = cluster_.options(),
                         request = HeartbeatRequest{group_, identity_.generation, identity_.member_id}](
                            const std::stop_token& stop) { beat(stop, options, request); }};
  return assigned;
}

std::optional<Partitions> Member::try_to_join(int wake) {
  JoinGroupRequest join{.group_id = group_,
                        .session_timeout_ms = kSessionTimeoutMs,
                        .rebalance_timeout_ms = kRebalanceTimeoutMs,
                        .protocol_type = std::string{kConsumerProtocol}};
  for (const std::string_view assignor : kAssignors)
    join.protocols.push_back({std::string{assignor}, encode_subscription(topics_)});
  while (true) {
    join.member_id = identity_.member_id;
    const auto joined = call_and_wait(cluster_.coordinator(group_), join, wake);
    if (!joined) return std::nullopt;
    if (!joined->member_id.empty()) identity_ = {joined->member_id, joined->generation_id};
    if (sends_back(joined->error)) continue;

    const SyncGroupRequest sync{group_,       identity_.generation, identity_.member_id,
                                std::nullopt, join.protocol_type,   joined->protocol_name,
                                lead(*joined)};
    const auto synced = call_and_wait(cluster_.coordinator(group_), sync, wake);
    if (!synced) return std::nullopt;
    if (!sends_back(synced->error)) return decode_assignment(synced->assignment);
  }
}

// Only the leader is told of the members, so any other comes to no assignments.
std::vector<SyncGroupRequest::Assignment> Member::lead(const JoinGroupResponse& joined) {
  std::map<std::string, Subscribed> topics;
  std::vector<std::string> names;
  for (const auto& member : joined.members) {
    for (const std::string_view topic :
         group::read_subscription(member.metadata).value_or(std::vector<std::string_view>{})) {
      const std::string name{topic};
      if (!topics.contains(name)) names.push_back(name);
      topics[name].members.push_back(member.member_id);
    }
  }
  if (names.empty()) return {};
  for (const Cluster::Topic& described : cluster_.metadata(names).topics) {
    const auto topic = topics.find(described.name.value_or(""));
    if (topic == topics.end()) continue;
    topic->second.partitions = static_cast<std::int32_t>(described.partitions.size());
    std::ranges::sort(topic->second.members);
  }
  auto shares = assign(joined.protocol_name.value_or(""), topics);
  std::vector<SyncGroupRequest::Assignment> assignments;
  assignments.reserve(joined.members.size());
  for (const auto& member : joined.members)
    assignments.push_back({member.member_id, encode_assignment(shares[member.member_id])});
  return assignments;
}

bool Member::sends_back(ErrorCode error) {
  if (error == ErrorCode::kUnknownMemberId) identity_ = {};
  if (means_rejoin(error)) return true;
  require_ok(error, group_subject(group_));
  return false;
}

bool Member::commit(const Offsets& offsets) {
  if (offsets.empty()) return true;
  // With no generation, a commit would be taken for an operator's.
  if (identity_.generation < 0) return false;
  try {
    Patience{cluster_, Patience::With::kDisconnectionsToo}.retry(
        [&] { commit_offsets(cluster_, group_, offsets, identity_); });
    return true;
  } catch (const Refused& refused) {
    if (!means_rejoin(refused.code)) throw;
    must_join_ = true;
    return false;
  }
}

// It goes on through a rebalance, so that the member is still there to commit. What else is wrong shows when
// the owner joins.
void Member::beat(const std::stop_token& stop, Options options, const HeartbeatRequest& request) {
  Cluster cluster{std::move(options)};
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any sleeper;
  while (!sleeper.wait_for(lock, stop, kHeartbeatInterval, [&] { return stop.stop_requested(); })) {
    try {
      require_ok(cluster.coordinator(request.group_id).call(request).error, request.group_id);
    } catch (const Refused& refused) {
      if (!refused.passing) must_join_ = true;
      cluster.forget();
    } catch (const Error&) {
      cluster.forget();
    }
  }
}

}  // namespace daftar::client
