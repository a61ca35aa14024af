#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "daftar/base/acl.h"
#include "daftar/broker/lag.h"
#include "daftar/broker/services.h"
#include "daftar/partition/partition.h"
#include "daftar/protocol/group_admin.h"
#include "daftar/queue/status.h"
#include "daftar/security/access.h"

namespace daftar::http {

using GroupListing = protocol::ListGroupsResponse::Group;

// The broker as one client may see it. Metrics and the console find topics and groups only through this. One
// thread at a time.
struct View {
  broker::Services& services;
  std::optional<std::string> user;           // Whoever has logged in.
  std::shared_ptr<security::Access> access;  // Without it, everything may be seen.

  bool may(acl::Operation operation, acl::Resource resource) const {
    return !access || access->allows(operation, resource);
  }
  bool sees(acl::Resource resource) const { return may(acl::Operation::kDescribe, resource); }
  // Logs a denial, and throws Failure.
  void require(acl::Operation operation, acl::Resource resource) const;

  // Sorted by name.
  std::vector<partition::TopicPtr> topics() const;
  // Throws Failure, which tells whether the topic exists only to those who may see it.
  partition::TopicPtr topic(std::string_view name) const;

  // Each is sorted by name. Lag is only that in topics which may be seen, and measuring it waits for the
  // disk.
  replay::Held<std::vector<GroupListing>> groups() const;
  replay::Held<std::vector<broker::GroupLag>> lags() const;
  replay::Held<broker::GroupLag> lag(std::string_view group) const;
  // Routes are among them, and are seen by whoever may see a group of that name.
  replay::Held<std::vector<queue::Status>> queues() const;
  // A queue's jobs that are due and unfinished, as if they were a consumer group's lag.
  broker::GroupLag backlog(const queue::Status& status) const;
};

using queue::Jobs;

std::map<std::string, Jobs> by_topic(const queue::Status& status);

// Its lag in each topic. The partitions of each part say which topic that is.
std::vector<broker::GroupLag> by_topic(const broker::GroupLag& lag);

inline double seconds_in(Millis time) { return std::chrono::duration<double>{time}.count(); }

partition::Traffic traffic_of(const partition::Topic& topic);
std::uint64_t size_of(const partition::Topic& topic);

}  // namespace daftar::http
