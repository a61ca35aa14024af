#include "clients/consumer.h"

#include "clients/clients.h"

namespace daftar::sim {
namespace {

using enum ErrorCode;

Story<> judge_group(Stage& stage, GroupModel& group) {
  Link link{stage.world};
  for (LogModel& log : stage.live_topic(group.topic)->partitions) {
    for (;;) {
      const auto found = co_await check_offset(link, group.name, log, group.offsets[log.index]);
      if (found && std::max(*found, Offset{}) == log.marks().end) break;
      co_await stage.world.pause(Millis{1'000});
    }
  }
}

}  // namespace

Story<> Consumer::live() {
  for (;;) {
    co_await world_.pause(Millis{300});
    TopicModel* topic = stage_.live_topic(group_.topic);
    if (topic == nullptr) continue;
    co_await keep_up(*topic);
    const int mishap = world_.is_stormy() ? world_.dice.below(40) : -1;
    if (mishap == 0) co_await world_.pause(2 * kSessionTimeout);
    for (auto& [index, progress] : progress_) {
      if (index < std::ssize(topic->partitions)) co_await consume(topic->partitions[index], progress);
    }
    if (mishap != 1 && mishap != 2) continue;
    own({});
    if (mishap == 1) co_await leave();
    link_.hang_up();
    self_ = {group_.name};
  }
}

void Consumer::own(const std::set<std::int32_t>& partitions) {
  std::erase_if(progress_, [&](const auto& each) { return !partitions.contains(each.first); });
  for (const std::int32_t index : partitions) {
    if (progress_.contains(index)) continue;
    GroupModel::Grant& grant = group_.grants[index];
    demand(!is_sure() || !grant.surely_held(), "partition {} of {} belongs to both {} and {}", index,
           group_.name, grant.member, self_.member);
    if (is_sure())
      grant = {self_.member, self_.epoch, [this, index] { return is_sure() && progress_.contains(index); }};
    progress_[index] = {};
  }
}

std::set<std::int32_t> Consumer::owned() const {
  std::set<std::int32_t> partitions;
  for (const auto& [index, progress] : progress_) partitions.insert(index);
  return partitions;
}

Story<> Consumer::consume(LogModel& log, Progress& progress) {
  OffsetModel& offset = group_.offsets[log.index];
  if (!progress.position) {
    const auto found = co_await check_offset(link_, group_.name, log, offset);
    if (!found) co_return;
    progress.position = progress.committed = std::max(*found, Offset{});
  }
  const auto reading = co_await read(link_, log, *progress.position, true);
  if (reading) progress.position = reading->next;
  if (progress.position == progress.committed) co_return;

  const GroupModel::Grant latest = group_.grants[log.index];
  const auto error = co_await commit_offset(link_, self_, log, *progress.position, offset);
  if (!error || !succeeded("a member's commit", *error,
                           {kCoordinatorNotAvailable, kRebalanceInProgress, kIllegalGeneration,
                            kUnknownMemberId, kStaleMemberEpoch, kGroupIdNotFound})) {
    co_return;
  }
  demand(latest.member == self_.member || latest.epoch <= self_.epoch,
         "{} committed for partition {} of {} after {} was given it", self_.member, log.index, group_.name,
         latest.member);
  progress.committed = *progress.position;
}

void add_group_verdict(Stage& stage, GroupModel& group) {
  stage.verdicts.push_back({fmt::format("the group {}'s reading everything", group.name),
                            [&stage, &group] { return judge_group(stage, group); }});
}

}  // namespace daftar::sim
