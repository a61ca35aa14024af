#include "models/route_model.h"

#include "daftar/record/partitioner.h"
#include "daftar/record/schedule.h"

namespace daftar::sim {

bool RouteModel::matches(const Sent& sent) const {
  return sent.log->topic.rules.name == rules.from &&
         sent.record.key.value_or("").starts_with(rules.key_prefix);
}

const Sent& RouteModel::moved(const TestRecord& found) {
  const Sent& sent = ledger_.original_of(found);
  demand(matches(sent), "the route {} took record {}, which does not match", rules.name, sent.serial);
  sent.fate->settle(true, fmt::format("the route {} took record {}", rules.name, sent.serial));
  demand(moved_.insert(sent.serial).second, "the route {} took offset {} of {} twice", rules.name,
         raw(sent.record.offset), sent.log->name);
  demand(world_.clock().highest_wall() >= sent.due(), "the route {} took record {} early", rules.name,
         sent.serial);
  demand(!header_of(found, record::kDelayHeader) && !header_of(found, record::kTtlHeader),
         "record {} kept its schedule on the route {}", sent.serial, rules.name);
  return sent;
}

void RouteModel::copied(std::int32_t partition, const TestRecord& copy) {
  const Sent& sent = moved(copy);
  world_.tally.count(Event::kRouted);
  if (!copy.key) return;
  demand(partition == record::partition_of(*copy.key, rules.target_partitions),
         "the route {} sent record {} to the wrong partition", rules.name, sent.serial);
  if (!sent.delay_ms) undelayed_.push_back(&sent);
}

void RouteModel::buried(const TestRecord& letter) {
  const Sent& sent = moved(letter);
  demand(sent.ttl_ms || (rules.may_refuse_from && letter.value->size() >= *rules.may_refuse_from),
         "the route {} dead-lettered record {} for no reason", rules.name, sent.serial);
}

void RouteModel::judge_ends() const {
  for (const Sent& sent : ledger_.all()) {
    demand(!sent.stands() || !matches(sent) || moved_.contains(sent.serial),
           "the route {} lost offset {} of {}", rules.name, raw(sent.record.offset), sent.log->name);
  }
  std::map<std::pair<const LogModel*, std::string>, Offset> latest;
  for (const Sent* sent : undelayed_) {
    if (sent->record.offset == kNoOffset) continue;
    const Offset before = std::exchange(latest[{sent->log, *sent->record.key}], sent->record.offset);
    demand(before <= sent->record.offset, "the route {} copied offset {} of {} after {} of the same key",
           rules.name, raw(sent->record.offset), sent->log->name, raw(before));
  }
}

}  // namespace daftar::sim
