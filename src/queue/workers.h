#pragma once

#include <map>
#include <set>
#include <string>

#include "lanes.h"
#include "leases.h"

namespace daftar::queue {

// The answer to one fetch. Its jobs are locked, and their records are yet to be read.
struct Grant {
  OnDelivery deliver;
  std::int32_t batch_size = 0;
  std::vector<Errand> errands;
};

// A share group's workers: their sessions, their locks, and who gets which jobs. It has no lock, clock or
// log.
class Workers {
 public:
  // Both must outlive it.
  Workers(Lanes& lanes, const config::GroupConfig& config) : lanes_(lanes), config_(config) {}

  std::size_t size() const { return workers_.size(); }
  bool knows(std::string_view member) const { return workers_.contains(member); }
  const Leases& leases() const { return leases_; }

  // Takes a session one step, and settles its acks.
  Result<> visit(Visit& visit, const Now& now);
  // Notes a connection that a member sends its heartbeats on.
  void see(std::string_view member, ConnectionId connection);
  bool holds_jobs(std::string_view member) const;
  // Ends a member's session if the loss of this connection means its death.
  void disconnect(std::string_view member, ConnectionId connection, const Now& now);
  void dismiss_all(Timestamp now);
  // Before a lane is removed.
  void drop_leases_in(const PartitionId& partition);
  void expire_leases(const Now& now);
  // Takes back a job that could not be sent, for the caller to settle. Null if its lock has ended anyway.
  Job* reclaim(Lane& lane, const Job& granted);

  // Has a member wait for jobs, and be answered by a later call.
  void await(std::string_view member, Appetite appetite, OnDelivery deliver, Instant now);
  // Gives jobs to those who wait.
  void dispatch(Instant now);
  // To those who were given jobs, and those whose time is up. While `busy`, jobs may be about to come.
  std::vector<Grant> answers(Instant now, bool busy);
  Instant next_deadline(bool busy) const;

 private:
  struct Waiting {
    Appetite appetite;
    OnDelivery deliver;
    Instant deadline{};
    std::uint64_t place = 0;
  };

  struct Worker {
    WorkerId id{};
    std::optional<ConnectionId> connection;  // The one that it fetches on.
    std::set<ConnectionId> seen_on;          // All that are open, whatever it uses them for.
    std::int32_t next_epoch = 0;
    std::set<PartitionId> partitions;
    Instant last_granted{};
    std::optional<Waiting> waiting;
  };
  using Roll = std::map<std::string, Worker, std::less<>>;

  Result<Roll::iterator> resume(const Visit& visit);
  void dismiss(Roll::iterator worker, bool cleanly, Timestamp now);
  void end_lease(LeaseId id, bool costs_attempt, Timestamp now);

  static Result<> check_form(std::span<const protocol::AcknowledgementBatch> batches, bool renews);
  Result<> check_acks(const Worker& worker, Lane& lane, const Acks& acks);
  std::vector<protocol::AcknowledgementBatch> still_held(const Worker& worker, Lane& lane,
                                                         const Acks& acks) const;
  void apply_acks(const Worker& worker, Lane& lane, const Acks& acks, bool closing, const Now& now);

  struct Supply {
    std::int64_t jobs = 0;  // Of the most urgent that there are.
    std::size_t bytes = 0;
  };
  Supply supply() const;
  std::int64_t fair_share(std::int64_t jobs, Instant now);
  std::vector<LanePtr> lanes_for(const Worker& worker, std::int64_t most) const;
  std::vector<Errand> serve(Worker& worker, std::int64_t share, Instant now);
  void answer(Worker& worker, std::vector<Errand> errands);

  Lanes& lanes_;
  const config::GroupConfig& config_;
  Leases leases_;
  Roll workers_;
  std::uint64_t serial_ = 0;

  std::map<std::uint64_t, Worker*> line_;                  // Those who wait, the longest first.
  std::set<std::pair<Instant, std::uint64_t>> deadlines_;  // Of the places in the line.
  std::map<WorkerId, Instant> between_polls_;              // Sent away empty-handed then, and expected back.
  std::vector<Grant> answered_;
};

}  // namespace daftar::queue
