#include <algorithm>

#include "workers.h"

// What workers say of the jobs that they hold. As in Kafka, a partition's acks in one request are refused
// together, but a queue still acts on those that were in time: its locks may have hours to run.
namespace daftar::queue {
namespace {

using protocol::AcknowledgementBatch;
using enum protocol::AcknowledgeType;

protocol::AcknowledgeType type_at(const AcknowledgementBatch& batch, Offset offset) {
  const auto& types = batch.acknowledge_types;
  return types[types.size() == 1 ? 0 : static_cast<std::size_t>(offset - batch.first_offset)];
}

// Calls `visit(offset, type)` for the acked offsets from `start` on, until it returns false.
template <class Visit>
bool each_ack(std::span<const AcknowledgementBatch> batches, Offset start, Visit visit) {
  for (const AcknowledgementBatch& batch : batches) {
    for (Offset offset = std::max(batch.first_offset, start); offset <= batch.last_offset;
         offset = offset + 1) {
      if (!visit(offset, type_at(batch, offset))) return false;
    }
  }
  return true;
}

// Kafka passes over acks below the start. A queue must not, or it would confirm the accept of a dead letter.
Offset first_heeded(const Lane& lane, const config::GroupConfig& config) {
  return config.queue ? Offset{0} : lane.backlog.start();
}

}  // namespace

Result<> Workers::check_form(std::span<const AcknowledgementBatch> batches, bool renews) {
  Offset previous = kNoOffset;
  for (const auto& [first, last, types] : batches) {
    if (first <= previous || last < first)
      return refuse(ErrorCode::kInvalidRequest, "the acknowledged offsets must ascend from zero");
    if (types.size() != 1 && (types.empty() || last - first != std::ssize(types) - 1)) {
      return refuse(ErrorCode::kInvalidRequest, "a range takes one acknowledge type, or one for each offset");
    }
    if (std::ranges::min(types) < kGap || std::ranges::max(types) > (renews ? kRenew : kReject)) {
      return refuse(ErrorCode::kInvalidRequest,
                    "an acknowledge type is unknown, or renews in a request that does not say so");
    }
    previous = last;
  }
  return {};
}

// It stops at the first offset that is not held, so a wide range costs no more than the worker's locks.
Result<> Workers::check_acks(const Worker& worker, Lane& lane, const Acks& acks) {
  Result<> verdict;
  each_ack(acks.batches, first_heeded(lane, config_), [&](Offset offset, protocol::AcknowledgeType type) {
    const Job* job = lane.backlog.jobs().find(offset);
    if (job == nullptr || job->state != State::kHeld || leases_.all().at(job->lease).worker != worker.id) {
      verdict = refuse(ErrorCode::kInvalidRecordState,
                       "this member does not hold offset {}; its lock may have expired", raw(offset));
    } else if (type == kRenew && !config_.share_renew_enable) {
      verdict = refuse(ErrorCode::kInvalidRecordState, "the group has share.renew.acknowledge.enable=false");
    }
    return verdict.has_value();
  });
  return verdict;
}

std::vector<AcknowledgementBatch> Workers::still_held(const Worker& worker, Lane& lane,
                                                      const Acks& acks) const {
  std::vector<AcknowledgementBatch> held;
  for (const LeaseId id : leases_.of(worker.id)) {
    const Leases::Lease& lease = leases_.all().at(id);
    if (lease.partition != lane.id) continue;
    for (const Offset offset : lease.offsets) {
      const auto batch =
          std::ranges::lower_bound(acks.batches, offset, {}, &AcknowledgementBatch::last_offset);
      if (batch == acks.batches.end() || batch->first_offset > offset ||
          lane.backlog.held(offset, id) == nullptr)
        continue;
      const protocol::AcknowledgeType type = type_at(*batch, offset);
      if (type != kRenew || config_.share_renew_enable) held.push_back({offset, offset, {type}});
    }
  }
  return held;
}

void Workers::apply_acks(const Worker& worker, Lane& lane, const Acks& acks, bool closing, const Now& now) {
  Backlog& backlog = lane.backlog;
  const LeaseId renewal = leases_.next();
  std::vector<Job> renewed;
  each_ack(acks.batches, first_heeded(lane, config_), [&](Offset offset, protocol::AcknowledgeType type) {
    Job& job = *backlog.jobs().find(offset);
    leases_.drop_one(job.lease);
    if (type == kRenew) {
      job.lease = renewal;
      renewed.push_back(job);
    } else if (type == kRelease && closing && config_.queue) {
      backlog.give_back(job, now.wall);  // franz-go closes by releasing all that it has fetched ahead.
    } else if (type == kRelease) {
      backlog.fail(job, now.wall);
    } else if (type == kAccept) {
      backlog.finish(job);
    } else {
      // A gap too: only real records are handed out, and none may vanish.
      backlog.doom(job, State::kRejected);
    }
    return true;
  });
  if (!renewed.empty()) leases_.grant(worker.id, lane.id, renewed, now.steady + config_.share_lock_duration);
}

}  // namespace daftar::queue
