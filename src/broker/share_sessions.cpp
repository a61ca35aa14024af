#include "share_sessions.h"

#include <algorithm>

#include "daftar/broker/services.h"
#include "daftar/queue/queues.h"

namespace daftar::broker {

ShareSessions::ShareSessions(Services& services)
    : queues_(services.queues), id_{services.environment.random.next()} {}

ShareSessions::~ShareSessions() {
  for (const auto& [names, session] : sessions_) queues_.disconnect(names.first, names.second, id_);
}

ShareSessions& ShareSessions::of(Call& call) {
  if (!call.peer.share_sessions) call.peer.share_sessions = std::make_shared<ShareSessions>(call.services);
  return *call.peer.share_sessions;
}

bool ShareSessions::hold_jobs() const {
  return std::ranges::any_of(sessions_, [this](const auto& each) {
    return queues_.holds_jobs(each.first.first, each.first.second);
  });
}

void ShareSessions::follow_heartbeat(const std::string& group, const std::string& member, bool leaves) {
  if (!leaves) {
    sessions_.try_emplace({group, member});
    return queues_.see(group, member, id_);
  }
  // A session that fetches or acknowledges here has yet to be closed.
  const auto found = sessions_.find({group, member});
  if (found == sessions_.end() || found->second.access) return;
  sessions_.erase(found);
  queues_.disconnect(group, member, id_);
}

std::vector<queue::PartitionId> ShareSessions::follow(Call& call, const std::string& group,
                                                      const queue::Visit& visit) {
  std::pair<std::string, std::string> names{group, visit.member};
  if (visit.epoch == protocol::kCloseShareSession) {
    sessions_.erase(names);
    return {};
  }
  Session& session = sessions_[std::move(names)];
  if (visit.epoch == protocol::kOpenShareSession) session = {};
  if (!session.access)
    session.access = std::make_shared<security::Access>(call.services.security, call.access().caller());
  for (const auto& [topic, index] : visit.joining) session.partitions[topic].insert(index);
  for (const auto& [topic, index] : visit.leaving) {
    if (const auto found = session.partitions.find(topic); found != session.partitions.end())
      found->second.erase(index);
  }

  std::vector<queue::PartitionId> forbidden;
  if (session.withheld.empty() && call.access().is_unrestricted()) return forbidden;
  for (const auto& [id, indexes] : session.partitions) {
    const partition::TopicPtr topic = call.services.topics.find(id);
    if (!topic || indexes.empty()) continue;
    if (call.access().grants(acl::Operation::kRead, acl::topic(topic->name))) {
      if (session.withheld.erase(id) > 0) call.hold_until(queues_.open(group, *topic));
      continue;
    }
    session.withheld.insert(id);
    for (const std::int32_t index : indexes) forbidden.push_back({id, index});
  }
  return forbidden;
}

std::function<bool(std::string_view)> ShareSessions::may_read(const std::string& group,
                                                              const std::string& member) const {
  const auto found = sessions_.find({group, member});
  return [group, access = found != sessions_.end() ? found->second.access : nullptr](std::string_view topic) {
    return access && access->allows(acl::Operation::kRead, acl::group(group)) &&
           access->allows(acl::Operation::kRead, acl::topic(topic));
  };
}

}  // namespace daftar::broker
