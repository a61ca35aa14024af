#include "clients/clients.h"
#include "clients/consumer.h"
#include "daftar/protocol/membership.h"

namespace daftar::sim {
namespace {

using enum ErrorCode;

// A subscription of the consumer protocol or, with partitions, an assignment.
Bytes encode(const std::string& topic, const std::optional<std::vector<std::int32_t>>& partitions = {}) {
  Bytes bytes;
  ByteWriter out{bytes};
  out.write(std::int16_t{0});
  out.write(std::int32_t{1});
  out.write(static_cast<std::int16_t>(topic.size()));
  out.put(topic);
  if (partitions) {
    out.write(static_cast<std::int32_t>(partitions->size()));
    for (const std::int32_t index : *partitions) out.write(index);
  }
  out.write(std::int32_t{-1});
  return bytes;
}

std::set<std::int32_t> partitions_in(ByteView assignment) {
  ByteReader in{assignment};
  in.take(sizeof(std::int16_t) + sizeof(std::int32_t));
  in.take(in.read<std::uint16_t>());
  std::set<std::int32_t> partitions;
  for (auto left = in.read<std::int32_t>(); left > 0; --left) partitions.insert(in.read<std::int32_t>());
  return partitions;
}

// It gives up all its partitions before each join.
class ClassicMember final : public Consumer {
 public:
  using Consumer::Consumer;

 private:
  Story<> keep_up(const TopicModel& topic) override {
    if (self_.epoch < 0 || (led_over_ && *led_over_ != topic.partitions.size())) return join(topic);
    return heartbeat();
  }

  Story<> leave() override {
    const protocol::LeaveGroupRequest request{.group_id = group_.name, .members = {{self_.member}}};
    co_await link_.ask(request);
  }

  bool went_well(std::string_view request, ErrorCode error) {
    if (error == kUnknownMemberId) self_.member.clear();
    if (error != kNone) step_out();
    return succeeded(request, error,
                     {kCoordinatorNotAvailable, kMemberIdRequired, kUnknownMemberId, kIllegalGeneration,
                      kRebalanceInProgress});
  }

  void step_out() {
    own({});
    self_.epoch = -1;
  }

  Story<> heartbeat() {
    const Moment asked = world_.moment();
    const protocol::HeartbeatRequest request{group_.name, self_.epoch, self_.member};
    const auto reply = co_await link_.ask(request);
    if (reply && went_well("Heartbeat", reply->error)) confirmed(asked);
  }

  Story<> join(const TopicModel& topic) {
    step_out();
    const auto timeout = static_cast<std::int32_t>(kSessionTimeout.count());
    const protocol::JoinGroupRequest request{
        group_.name, timeout, timeout, self_.member, {}, "consumer", {{"dealt", encode(group_.topic)}}};
    const auto joined = co_await link_.ask(request);
    if (joined && (joined->error == kNone || joined->error == kMemberIdRequired))
      self_.member = joined->member_id;
    if (!joined || !went_well("JoinGroup", joined->error)) co_return;

    protocol::SyncGroupRequest sync{group_.name, joined->generation_id, self_.member};
    led_over_.reset();
    if (joined->leader == self_.member) deal(*joined, topic, sync);
    const Moment asked = world_.moment();
    const auto synced = co_await link_.ask(sync);
    if (!synced || !went_well("SyncGroup", synced->error)) co_return;
    self_.epoch = joined->generation_id;
    confirmed(asked);
    own(partitions_in(synced->assignment));
    world_.tally.count(Event::kClassicRebalance);
  }

  // Differently in each generation, so that an assignment from another would show.
  void deal(const protocol::JoinGroupResponse& joined, const TopicModel& topic,
            protocol::SyncGroupRequest& sync) {
    led_over_ = topic.partitions.size();
    std::vector<std::vector<std::int32_t>> hands(joined.members.size());
    for (const LogModel& log : topic.partitions) world_.dice.among(hands).push_back(log.index);
    for (std::size_t index = 0; index < hands.size(); ++index)
      sync.assignments.push_back({joined.members[index].member_id, encode(group_.topic, hands[index])});
  }

  std::optional<std::size_t> led_over_;  // How many partitions it dealt out, if it leads.
};

Story<> be_a_classic_member(Stage& stage, GroupModel& group) {
  ClassicMember member{stage, group};
  co_await member.live();
}

}  // namespace

void add_classic_member(Stage& stage, GroupModel& group) {
  stage.world.spawn(be_a_classic_member(stage, group));
}

}  // namespace daftar::sim
