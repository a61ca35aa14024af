#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "daftar/broker/call.h"
#include "daftar/queue/visit.h"

namespace daftar::queue {
class Queues;
}

namespace daftar::broker {

// The share sessions that one connection uses, which may end with it.
class ShareSessions {
 public:
  explicit ShareSessions(Services& services);
  ~ShareSessions();
  ShareSessions(const ShareSessions&) = delete;
  ShareSessions& operator=(const ShareSessions&) = delete;

  static ShareSessions& of(Call& call);

  queue::ConnectionId id() const { return id_; }
  bool hold_jobs() const;
  void follow_heartbeat(const std::string& group, const std::string& member, bool leaves);

  // After a visit that went well. Answers with the session's partitions that the caller may not read just
  // now, which stay in it in case that changes.
  std::vector<queue::PartitionId> follow(Call& call, const std::string& group, const queue::Visit& visit);
  // For an Appetite of the session that was last followed. It asks the rules as they stand when a job is
  // ready.
  std::function<bool(std::string_view topic)> may_read(const std::string& group,
                                                       const std::string& member) const;

 private:
  struct Session {
    std::shared_ptr<security::Access> access;  // For its queue alone, which asks under its own lock.
    std::map<TopicId, std::set<std::int32_t>> partitions;
    std::set<TopicId> withheld;
  };

  queue::Queues& queues_;
  queue::ConnectionId id_;
  std::map<std::pair<std::string, std::string>, Session> sessions_;  // By group and member.
};

}  // namespace daftar::broker
