#include <limits>

#include "workers.h"

// Workers' share sessions, and the ends of their locks.
namespace daftar::queue {
namespace {

// A connection that closes this long after its last jobs has not lost them on the way.
constexpr Millis kQuiet{10'000};

}  // namespace

Result<Workers::Roll::iterator> Workers::resume(const Visit& visit) {
  auto found = workers_.find(visit.member);
  if (visit.epoch == protocol::kOpenShareSession) {
    // A member that opens its session again keeps its locks.
    if (found == workers_.end()) found = workers_.emplace(visit.member, Worker{WorkerId{++serial_}}).first;
    found->second.connection = visit.connection;
    found->second.partitions.clear();
  } else if (found == workers_.end()) {
    return refuse(ErrorCode::kShareSessionNotFound, "the member has no share session");
  } else if (visit.epoch != protocol::kCloseShareSession && visit.epoch != found->second.next_epoch) {
    return refuse(ErrorCode::kInvalidShareSessionEpoch, "the share session is at epoch {}, not {}",
                  found->second.next_epoch, visit.epoch);
  }
  found->second.seen_on.insert(visit.connection);
  if (visit.fetches && !found->second.connection) found->second.connection = visit.connection;
  found->second.next_epoch = visit.epoch % std::numeric_limits<std::int32_t>::max() + 1;
  return found;
}

Result<> Workers::visit(Visit& visit, const Now& now) {
  const Result<Roll::iterator> found = resume(visit);
  if (!found) return refusal_of(found);
  Worker& worker = (*found)->second;
  worker.partitions.insert(visit.joining.begin(), visit.joining.end());
  for (const PartitionId& partition : visit.leaving) worker.partitions.erase(partition);

  expire_leases(now);
  const bool closing = visit.epoch == protocol::kCloseShareSession;
  for (Acks& acks : visit.acks) {
    if (!acks.outcome || acks.batches.empty()) continue;
    const LanePtr lane = lanes_.find(acks.partition);
    acks.outcome = check_form(acks.batches, visit.renews).and_then([&]() -> Result<> {
      if (lane) return check_acks(worker, *lane, acks);
      return refuse(ErrorCode::kUnknownTopicOrPartition, "the group has never fetched from this partition");
    });
    if (acks.outcome) {
      apply_acks(worker, *lane, acks, closing, now);
    } else if (config_.queue && acks.outcome.error().code == ErrorCode::kInvalidRecordState) {
      const std::vector<protocol::AcknowledgementBatch> in_time = still_held(worker, *lane, acks);
      apply_acks(worker, *lane, {acks.partition, in_time}, closing, now);
    } else {
      continue;
    }
    lanes_.stir(lane);
  }
  if (closing) dismiss(*found, true, now.wall);
  return {};
}

void Workers::see(std::string_view member, ConnectionId connection) {
  if (const auto found = workers_.find(member); found != workers_.end())
    found->second.seen_on.insert(connection);
}

bool Workers::holds_jobs(std::string_view member) const {
  const auto found = workers_.find(member);
  return found != workers_.end() && leases_.held_by(found->second.id) > 0;
}

// Clients close a fetch connection that is idle while they work on a slow job. A death closes the others too.
void Workers::disconnect(std::string_view member, ConnectionId connection, const Now& now) {
  const auto found = workers_.find(member);
  if (found == workers_.end()) return;
  Worker& worker = found->second;
  worker.seen_on.erase(connection);
  if (worker.connection == connection) {
    const bool at_work =
        config_.queue && !worker.waiting && holds_jobs(member) && now.steady - worker.last_granted >= kQuiet;
    if (!at_work) return dismiss(found, false, now.wall);
    worker.connection.reset();
  }
  if (worker.seen_on.empty()) dismiss(found, false, now.wall);
}

void Workers::dismiss_all(Timestamp now) {
  while (!workers_.empty()) dismiss(workers_.begin(), true, now);
}

void Workers::dismiss(Roll::iterator worker, bool cleanly, Timestamp now) {
  if (worker->second.waiting) answer(worker->second, {});
  for (const LeaseId lease : leases_.of(worker->second.id))
    end_lease(lease, !(cleanly && config_.queue), now);
  between_polls_.erase(worker->second.id);
  workers_.erase(worker);
}

void Workers::expire_leases(const Now& now) {
  while (leases_.next_deadline() <= now.steady) end_lease(leases_.next_to_end(), true, now.wall);
}

void Workers::end_lease(LeaseId id, bool costs_attempt, Timestamp now) {
  const Leases::Lease& lease = leases_.all().at(id);
  const LanePtr lane = lanes_.find(lease.partition);
  for (const Offset offset : lease.offsets) {
    Job* job = lane->backlog.held(offset, id);
    if (job == nullptr) continue;
    costs_attempt ? lane->backlog.fail(*job, now) : lane->backlog.give_back(*job, now);
  }
  lanes_.stir(lane);
  leases_.drop_all(id);
}

void Workers::drop_leases_in(const PartitionId& partition) {
  std::vector<LeaseId> dropped;
  for (const auto& [id, lease] : leases_.all()) {
    if (lease.partition == partition) dropped.push_back(id);
  }
  for (const LeaseId id : dropped) leases_.drop_all(id);
}

Job* Workers::reclaim(Lane& lane, const Job& granted) {
  Job* job = lane.removed ? nullptr : lane.backlog.held(granted.offset, granted.lease);
  if (job != nullptr) leases_.drop_one(job->lease);
  return job;
}

}  // namespace daftar::queue
