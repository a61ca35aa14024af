#include "lanes.h"

#include <algorithm>
#include <utility>

namespace daftar::queue {

LanePtr Lanes::find(const PartitionId& id) const {
  const auto found = lanes_.find(id);
  return found == lanes_.end() ? nullptr : found->second;
}

std::size_t Lanes::rank_of(const Lane& lane) const {
  return static_cast<std::size_t>(std::ranges::find(config_.topic_priority, lane.topic) -
                                  config_.topic_priority.begin());
}

void Lanes::add(LanePtr lane) {
  lane->turn.rank = rank_of(*lane);
  stir(lane);
  lanes_.emplace(lane->id, std::move(lane));
}

void Lanes::remove(Lane& lane) {
  lane.removed = true;
  offering_.erase(lane.turn);
  reading_.erase(lane.turn);
  alarms_.erase({lane.alarm, lane.id});
  lanes_.erase(PartitionId{lane.id});
}

void Lanes::rank_again() {
  offering_.clear();
  reading_.clear();
  for (const auto& [id, lane] : lanes_) {
    lane->turn.rank = rank_of(*lane);
    stir(lane);
  }
}

void Lanes::send_to_back(const LanePtr& lane) {
  offering_.erase(lane->turn);
  reading_.erase(lane->turn);
  lane->turn.last_served = ++turns_;
  file(lane);
}

void Lanes::stir(const LanePtr& lane) {
  if (!std::exchange(lane->stirred, true)) stirred_.push_back(lane);
}

void Lanes::stir_alarmed(Timestamp now) {
  for (auto alarm = alarms_.begin(); alarm != alarms_.end() && alarm->first <= now; ++alarm)
    stir(lanes_.at(alarm->second));
}

LanePtr Lanes::take_stirred() {
  while (!stirred_.empty()) {
    LanePtr lane = std::move(stirred_.back());
    stirred_.pop_back();
    lane->stirred = false;
    if (!lane->removed) return lane;
  }
  return nullptr;
}

void Lanes::file(const LanePtr& lane) {
  const auto list = [&](ByTurn& lanes, bool belongs) {
    if (belongs) lanes.try_emplace(lane->turn, lane);
    if (!belongs) lanes.erase(lane->turn);
  };
  list(offering_, lane->backlog.offers());
  list(reading_, lane->reading);
  const Timestamp alarm = lane->backlog.jobs().next_alarm();
  if (alarm == lane->alarm) return;
  alarms_.erase({std::exchange(lane->alarm, alarm), lane->id});
  if (alarm != storage::kNever) alarms_.emplace(alarm, lane->id);
}

}  // namespace daftar::queue
