#include "clients/calls.h"
#include "clients/clients.h"
#include "daftar/protocol/group_admin.h"
#include "daftar/protocol/offsets.h"

namespace daftar::sim {
namespace {

using enum ErrorCode;

class Clerk {
 public:
  explicit Clerk(Stage& stage) : stage_(stage), world_(stage.world), link_(world_) {}

  Story<> live() {
    while (world_.is_stormy()) {
      co_await world_.pause(stage_.pace);
      LogModel* log = stage_.any_log([](const LogModel&) { return true; });
      if (log == nullptr) continue;
      const int choice = world_.dice.below(30);
      Story<> next = choice < 15   ? commit(*log)
                     : choice < 28 ? check(*log)
                     : choice < 29 ? forget(*log)
                                   : delete_group();
      co_await next;
    }
  }

  Story<> check_all() {
    for (TopicModel& topic : stage_.topics) {
      for (LogModel& log : topic.partitions) co_await check(log);
    }
  }

 private:
  Story<> commit(LogModel& log) {
    const Offset end = log.marks().end;
    const auto error = co_await commit_offset(link_, self_, log, end, offsets_[&log]);
    if (error && !log.topic.doomed && succeeded("OffsetCommit", *error, {kCoordinatorNotAvailable}))
      log.pin(end);
  }

  Story<> check(LogModel& log) {
    const auto found = co_await check_offset(link_, self_.group, log, offsets_[&log]);
    if (!found) co_return;
    demand(*found <= log.marks().end, "a committed offset lies beyond the end of {}", log.name);
    log.pin(*found);
  }

  Story<> forget(LogModel& log) {
    const protocol::OffsetDeleteRequest request{self_.group, {{log.topic.rules.name, {{log.index}}}}};
    OffsetModel::Write& write = offsets_[&log].write(kNoOffset, world_.moment());
    const auto reply = co_await link_.ask(request);
    if (!reply || log.topic.doomed) co_return;
    if (succeeded("OffsetDelete", reply->error, {kGroupIdNotFound})) {
      succeeded("OffsetDelete", reply->topics.at(0).partitions.at(0).error);
      write.answered = world_.moment().tick;
    }
  }

  Story<> delete_group() {
    const protocol::DeleteGroupsRequest request{{self_.group}};
    const Moment asked = world_.moment();
    std::vector<OffsetModel::Write*> writes;
    writes.reserve(offsets_.size());
    for (auto& [log, offset] : offsets_) writes.push_back(&offset.write(kNoOffset, asked));
    const auto reply = co_await link_.ask(request);
    if (!reply || !succeeded("DeleteGroups", reply->results.at(0).error, {kGroupIdNotFound})) co_return;
    const Moment answered = world_.moment();
    for (OffsetModel::Write* write : writes) write->answered = answered.tick;
    world_.tally.count(Event::kGroupDeleted);
  }

  Stage& stage_;
  World& world_;
  Link link_;
  const Committer self_{"clerk"};
  std::map<const LogModel*, OffsetModel> offsets_;
};

}  // namespace

void add_clerk(Stage& stage) {
  const auto clerk = std::make_shared<Clerk>(stage);
  stage.world.spawn("the clerk", clerk->live());
  stage.verdicts.push_back({"the clerk's offsets", [clerk] { return clerk->check_all(); }});
}

}  // namespace daftar::sim
