#include "clients/clients.h"
#include "clients/consumer.h"
#include "daftar/protocol/consumer_group.h"

namespace daftar::sim {
namespace {

using enum ErrorCode;

constexpr std::int32_t kRebalanceTimeoutMs = 60'000;
constexpr std::int32_t kLeaving = -1;

// A member under KIP-848. Each heartbeat says everything, as a client's does after a lost one.
class ConsumerMember final : public Consumer {
 public:
  using Consumer::Consumer;

 private:
  Story<> keep_up(const TopicModel& topic) override {
    if (self_.member.empty()) self_ = {group_.name, to_string(world_.dice.uuid()), 0};
    protocol::ConsumerGroupHeartbeatRequest request{.group_id = group_.name,
                                                    .member_id = self_.member,
                                                    .member_epoch = self_.epoch,
                                                    .rebalance_timeout_ms = kRebalanceTimeoutMs};
    request.subscribed_topic_names.emplace().push_back(group_.topic);
    request.topic_partitions.emplace();
    if (const std::set<std::int32_t> held = owned(); !held.empty())
      request.topic_partitions->push_back({topic.id, {held.begin(), held.end()}});

    const Moment asked = world_.moment();
    const auto reply = co_await link_.ask(request);
    if (!reply || reply->error == kCoordinatorNotAvailable) co_return;
    if (!succeeded("ConsumerGroupHeartbeat", reply->error, {kUnknownMemberId, kFencedMemberEpoch})) {
      own({});
      self_.epoch = 0;
      co_return;
    }
    demand(reply->member_epoch >= self_.epoch, "the epoch of {} went back", self_.member);
    self_.epoch = reply->member_epoch;
    confirmed(asked);
    if (reply->assignment) take(*reply->assignment);
  }

  void take(const protocol::ConsumerGroupHeartbeatResponse::Assignment& assignment) {
    std::set<std::int32_t> given;
    for (const auto& [id, partitions] : assignment.topic_partitions)
      given.insert(partitions.begin(), partitions.end());
    if (given != owned()) world_.tally.count(Event::kConsumerRebalance);
    own(given);
  }

  Story<> leave() override {
    const protocol::ConsumerGroupHeartbeatRequest request{group_.name, self_.member, kLeaving};
    co_await link_.ask(request);
  }
};

Story<> be_a_member(Stage& stage, GroupModel& group) {
  ConsumerMember member{stage, group};
  co_await member.live();
}

}  // namespace

void add_consumer_member(Stage& stage, GroupModel& group) { stage.world.spawn(be_a_member(stage, group)); }

}  // namespace daftar::sim
