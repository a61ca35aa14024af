#pragma once

#include <map>
#include <set>

#include "lane.h"

namespace daftar::queue {

// One queue's lanes, indexed so that no step has to look at those to which nothing has happened.
class Lanes {
 public:
  using ByTurn = std::map<Lane::Turn, LanePtr>;

  // The config must outlive it.
  explicit Lanes(const config::GroupConfig& config) : config_(config) {}

  const std::map<PartitionId, LanePtr>& all() const { return lanes_; }
  LanePtr find(const PartitionId& id) const;
  void add(LanePtr lane);
  void remove(Lane& lane);
  // After a change to the topics' priority.
  void rank_again();

  // Those that have a job to give, in the order in which to ask them.
  const ByTurn& offering() const { return offering_; }
  // Those that may be about to have one.
  const ByTurn& reading() const { return reading_; }
  void send_to_back(const LanePtr& lane);

  // Notes that something has happened to a lane. Whoever takes it must file it again.
  void stir(const LanePtr& lane);
  void stir_alarmed(Timestamp now);
  LanePtr take_stirred();
  void file(const LanePtr& lane);
  Timestamp next_alarm() const { return alarms_.empty() ? storage::kNever : alarms_.begin()->first; }

 private:
  std::size_t rank_of(const Lane& lane) const;

  const config::GroupConfig& config_;
  std::map<PartitionId, LanePtr> lanes_;
  ByTurn offering_;
  ByTurn reading_;
  std::set<std::pair<Timestamp, PartitionId>> alarms_;
  std::vector<LanePtr> stirred_;
  std::uint64_t turns_ = 0;
};

}  // namespace daftar::queue
