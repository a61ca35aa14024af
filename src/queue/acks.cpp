#include <algorithm>

#include "workers.h"

// What workers say of the jobs that they hold. A partition's acks in one request count all or not at all.
namespace daftar::queue {
namespace {

using protocol::AcknowledgementBatch;
using enum protocol::AcknowledgeType;

// Calls `visit(offset, type)` for the acked offsets from `start` on, until it returns false.
template <class Visit>
bool each_ack(std::span<const AcknowledgementBatch> batches, Offset start, Visit visit) {
  for (const auto& [first, last, types] : batches) {
    for (Offset offset = std::max(first, start); offset <= last; offset = offset + 1) {
      if (!visit(offset, types[types.size() == 1 ? 0 : static_cast<std::size_t>(offset - first)]))
        return false;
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
    } else if (type == kRelease) {
      // franz-go closes by releasing all that it has fetched ahead.
      closing&& config_.queue ? backlog.give_back(job, now.wall) : backlog.fail(job, now.wall);
    } else if (type == kAccept) {
      backlog.finish(job);
    } else {
      backlog.doom(job,
                   State::kRejected);  // A gap too: only real records are handed out, and none may vanish.
    }
    return true;
  });
  if (!renewed.empty()) leases_.grant(worker.id, lane.id, renewed, now.steady + config_.share_lock_duration);
}

}  // namespace daftar::queue
