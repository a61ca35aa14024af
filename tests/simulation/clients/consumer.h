#pragma once

#include <map>
#include <set>

#include "clients/calls.h"
#include "models/group_model.h"

namespace daftar::sim {

// What a member of a consumer group does under either protocol: it reads its partitions from their committed
// offsets, commits, and now and then stalls, leaves or dies.
class Consumer {
 public:
  static constexpr Millis kSessionTimeout{2'000};

  Consumer(Stage& stage, GroupModel& group) : stage_(stage), world_(stage.world), group_(group) {}
  virtual ~Consumer() = default;

  Story<> live();

 protected:
  // Joins or heartbeats, and calls `own` with what it learns.
  virtual Story<> keep_up(const TopicModel& topic) = 0;
  virtual Story<> leave() = 0;

  // The broker confirmed the membership in answer to a request that was sent then.
  void confirmed(const Moment& asked) { sure_until_ = asked.steady + kSessionTimeout; }
  void own(const std::set<std::int32_t>& partitions);
  std::set<std::int32_t> owned() const;

  Stage& stage_;
  World& world_;
  GroupModel& group_;
  Link link_{world_};
  Committer self_{group_.name};

 private:
  struct Progress {
    std::optional<Offset> position;
    Offset committed{};
  };

  bool is_sure() const { return world_.clock().now() < sure_until_; }
  Story<> consume(LogModel& log, Progress& progress);

  std::map<std::int32_t, Progress> progress_;
  Instant sure_until_{};
};

}  // namespace daftar::sim
