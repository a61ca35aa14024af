#include <algorithm>
#include <list>

#include "assignor.h"

namespace daftar::group {
namespace {

// For each topic, the places of the members that subscribe to it.
std::vector<std::vector<std::size_t>> subscribers_of(const AssignmentProblem& problem) {
  std::vector<std::vector<std::size_t>> subscribers(problem.topics.size());
  for (std::size_t member = 0; member < problem.members.size(); ++member) {
    for (const std::size_t topic : problem.subscriptions[problem.members[member].subscription])
      subscribers[topic].push_back(member);
  }
  return subscribers;
}

// Seats one topic's subscribers at its partitions. Every partition has as many seats as it takes to seat them
// all. Every subscriber gets a quota of seats, and the seats left over go to different ones.
class Seating {
 public:
  Seating(const AssignmentProblem& problem, const AssignmentProblem::Topic& topic,
          const std::vector<std::size_t>& subscribers)
      : topic_(topic.id) {
    const auto partitions = static_cast<std::size_t>(topic.partitions);
    const std::size_t seats_each = (subscribers.size() + partitions - 1) / partitions;
    free_.assign(partitions, seats_each);
    quota_ = seats_each * partitions / subscribers.size();
    spare_ = seats_each * partitions % subscribers.size();
    for (const std::size_t place : subscribers) {
      const auto had = std::ranges::equal_range(problem.members[place].had, topic_, {}, &PartitionId::topic);
      guests_.push_back({place, {had.begin(), had.end()}});
    }
  }

  void seat_into(Shares& shares) {
    for (Guest& guest : guests_) keep(guest, quota_);
    for (Guest& guest : guests_) {
      if (spare_ > 0) keep(guest, quota_ + 1);
      if (guest.seats.size() > quota_) --spare_;
    }
    fill_quotas();
    fill_spare_seats();
    for (Guest& guest : guests_) {
      std::ranges::sort(guest.seats);
      for (const std::size_t index : guest.seats)
        shares[guest.place].push_back({topic_, static_cast<std::int32_t>(index)});
    }
  }

 private:
  struct Guest {
    std::size_t place = 0;
    std::span<const PartitionId> had;  // Those not yet looked at.
    std::vector<std::size_t> seats;
  };

  void sit(Guest& guest, std::size_t index) {
    --free_[index];
    guest.seats.push_back(index);
  }

  void keep(Guest& guest, std::size_t limit) {
    for (; !guest.had.empty() && guest.seats.size() < limit; guest.had = guest.had.subspan(1)) {
      const auto index = static_cast<std::size_t>(guest.had.front().index);
      if (index < free_.size() && free_[index] > 0) sit(guest, index);
    }
  }

  // Nobody is seated twice at a partition: where one has several seats, the quota is one.
  void fill_quotas() {
    std::size_t index = 0;
    for (Guest& guest : guests_) {
      while (guest.seats.size() < quota_) {
        while (free_[index] == 0) ++index;
        sit(guest, index);
      }
    }
  }

  // A seat stays empty only if all who could take it already sit at its partition.
  void fill_spare_seats() {
    std::list<Guest*> willing;
    for (Guest& guest : guests_) {
      if (guest.seats.size() == quota_) willing.push_back(&guest);
    }
    for (std::size_t index = 0; index < free_.size(); ++index) {
      for (auto guest = willing.begin(); free_[index] > 0 && guest != willing.end();) {
        if (std::ranges::count((*guest)->seats, index) > 0) {
          ++guest;
        } else {
          sit(**guest, index);
          guest = willing.erase(guest);
        }
      }
    }
  }

  TopicId topic_;
  std::vector<std::size_t> free_;  // The seats left at each partition.
  std::size_t quota_ = 0;
  std::size_t spare_ = 0;
  std::vector<Guest> guests_;
};

}  // namespace

Shares assign_simply(const AssignmentProblem& problem) {
  Shares shares(problem.members.size());
  const auto subscribers = subscribers_of(problem);
  for (std::size_t topic = 0; topic < problem.topics.size(); ++topic)
    Seating{problem, problem.topics[topic], subscribers[topic]}.seat_into(shares);
  return shares;
}

Shares assign_all(const AssignmentProblem& problem) {
  Shares shares;
  for (const AssignmentProblem::Member& member : problem.members) {
    PartitionIds& share = shares.emplace_back();
    for (const std::size_t place : problem.subscriptions[member.subscription]) {
      const AssignmentProblem::Topic& topic = problem.topics[place];
      for (std::int32_t index = 0; index < topic.partitions; ++index) share.push_back({topic.id, index});
    }
  }
  return shares;
}

}  // namespace daftar::group
