#include "daftar/queue/queues.h"

#include <algorithm>
#include <shared_mutex>

#include "daftar/base/log.h"
#include "daftar/config/text.h"
#include "queue.h"

namespace daftar::queue {
namespace {

using QueuePtr = std::shared_ptr<Queue>;
using ByName = std::map<std::string, QueuePtr, std::less<>>;

QueuePtr find_in(const ByName& queues, std::string_view name) {
  const auto found = queues.find(name);
  return found == queues.end() ? nullptr : found->second;
}

auto no_such_queue(std::string_view name) {
  return refuse(ErrorCode::kGroupIdNotFound, "{} is neither a route nor a share group that has had a worker",
                config::quote(name));
}

}  // namespace

struct Queues::Parts {
  Parts(Surroundings outside, std::unique_ptr<replay::StateLog> log)
      : common{outside, std::move(log), Pages{outside.environment.timers}} {}

  QueuePtr group(std::string_view name) const {
    const std::shared_lock lock{mutex};
    return find_in(groups, name);
  }

  QueuePtr group_or_route(std::string_view name) const {
    const std::shared_lock lock{mutex};
    const QueuePtr found = find_in(groups, name);
    return found || !declared.contains(name) ? found : find_in(routes, name);
  }

  QueuePtr keep_group(std::string_view name) {
    if (QueuePtr found = group(name)) return found;
    const std::scoped_lock lock{mutex};
    return keep({Owner::Kind::kGroup, std::string{name}});
  }

  // With the lock held.
  QueuePtr keep(const Owner& owner) {
    QueuePtr& queue = (owner.kind == Owner::Kind::kGroup ? groups : routes)[owner.name];
    if (!queue) queue = std::make_shared<Queue>(common, owner);
    return queue;
  }

  std::vector<QueuePtr> all(bool dormant_too = false) const {
    const std::shared_lock lock{mutex};
    std::vector<QueuePtr> queues;
    queues.reserve(groups.size() + routes.size());
    for (const auto& [name, queue] : groups) queues.push_back(queue);
    for (const auto& [name, queue] : routes) {
      if (dormant_too || declared.contains(name)) queues.push_back(queue);
    }
    return queues;
  }

  Common common;
  mutable std::shared_mutex mutex;  // Taken before any queue's.
  ByName groups;
  ByName routes;
  std::map<std::string, config::Route, std::less<>> declared;
};

Queues::Queues(Surroundings outside, std::unique_ptr<replay::StateLog> log,
               const std::vector<config::Route>& routes)
    : parts_(std::make_unique<Parts>(std::move(outside), std::move(log))) {
  for (const auto& [owner, slots] : load_all(*parts_->common.log)) parts_->keep(owner)->load(slots);
  set_routes(routes);
}

Queues::~Queues() = default;

void Queues::set_routes(const std::vector<config::Route>& routes) {
  const std::scoped_lock lock{parts_->mutex};
  auto old = std::exchange(parts_->declared, {});
  for (const config::Route& route : routes) {
    parts_->declared.emplace(route.name, route);
    const auto before = old.extract(route.name);
    if (before && before.mapped() == route) continue;
    parts_->keep({Owner::Kind::kRoute, route.name})->set_route(route);
    logging::info("the route {} copies from {} to {}", config::quote(route.name), route.from, route.to);
  }
  for (const auto& [name, route] : old) {
    parts_->routes.at(name)->set_route(std::nullopt);
    logging::info("the route {} has stopped", config::quote(name));
  }
}

Ticket Queues::open(std::string_view group, const partition::Topic& topic) {
  return parts_->keep_group(group)->open(topic);
}

Result<> Queues::visit(std::string_view group, Visit& visit) {
  const QueuePtr queue =
      visit.epoch == protocol::kOpenShareSession ? parts_->keep_group(group) : parts_->group(group);
  return queue ? queue->visit(visit)
               : refuse(ErrorCode::kShareSessionNotFound, "the member has no share session");
}

Ticket Queues::settle(std::string_view group) {
  const QueuePtr queue = parts_->group(group);
  return queue ? queue->settle() : Ticket{};
}

void Queues::take(std::string_view group, std::string_view member, Appetite appetite, OnDelivery deliver) {
  const QueuePtr queue = parts_->group(group);
  queue ? queue->take(member, std::move(appetite), std::move(deliver)) : deliver({}, {});
}

void Queues::see(std::string_view group, std::string_view member, ConnectionId connection) {
  if (const QueuePtr queue = parts_->group(group)) queue->see(member, connection);
}

bool Queues::holds_jobs(std::string_view group, std::string_view member) const {
  const QueuePtr queue = parts_->group(group);
  return queue && queue->holds_jobs(member);
}

void Queues::disconnect(std::string_view group, std::string_view member, ConnectionId connection) {
  const QueuePtr queue = parts_->group(group);
  if (queue && !parts_->common.stopping) queue->disconnect(member, connection);
}

void Queues::stop() {
  parts_->common.stopping = true;
  for (const QueuePtr& queue : parts_->all()) queue->settle();
}

Ticket Queues::seek(std::string_view group, const partition::Topic& topic, std::int32_t partition,
                    Offset start) {
  return parts_->keep_group(group)->seek(topic, partition, start);
}

Ticket Queues::forget_topic(std::string_view group, const TopicId& topic) {
  const QueuePtr queue = parts_->group(group);
  return queue ? queue->forget_topic(topic) : Ticket{};
}

Result<replay::Held<std::int64_t>> Queues::redrive(std::string_view name) {
  if (const QueuePtr queue = parts_->group_or_route(name)) return queue->redrive();
  return no_such_queue(name);
}

Result<replay::Held<std::int64_t>> Queues::purge(std::string_view name) {
  if (const QueuePtr queue = parts_->group_or_route(name)) return queue->purge();
  return no_such_queue(name);
}

replay::Held<std::optional<Status>> Queues::status(std::string_view name) const {
  const QueuePtr queue = parts_->group_or_route(name);
  if (!queue) return {};
  auto [status, ticket] = queue->status();
  return {std::move(status), ticket};
}

replay::Held<std::vector<Status>> Queues::statuses() const {
  replay::Held<std::vector<Status>> all;
  for (const QueuePtr& queue : parts_->all()) {
    auto [status, ticket] = queue->status();
    all.reply.push_back(std::move(status));
    all.ticket = std::max(all.ticket, ticket);
  }
  return all;
}

std::vector<std::string> Queues::topics_of(std::string_view name) const {
  std::vector<std::string> topics;
  for (const PartitionStatus& row : status(name).reply.value_or(Status{}).partitions) {
    if (topics.empty() || topics.back() != row.topic) topics.push_back(row.topic);
  }
  return topics;
}

std::vector<std::string> Queues::dead_letter_topics_of(std::string_view name) const {
  const QueuePtr queue = parts_->group_or_route(name);
  return queue ? queue->dead_letter_topics() : std::vector<std::string>{};
}

Offset Queues::hold(const PartitionId& partition, Offset proposed) const {
  for (const QueuePtr& queue : parts_->all()) proposed = queue->hold(partition, proposed);
  return proposed;
}

Ticket Queues::group_deleted(std::string_view group) {
  const std::scoped_lock lock{parts_->mutex};
  const auto found = parts_->groups.find(group);
  return found == parts_->groups.end() ? Ticket{} : parts_->groups.extract(found).mapped()->retire();
}

Ticket Queues::topic_deleted(const TopicId& topic) {
  Ticket ticket{};
  for (const QueuePtr& queue : parts_->all(true)) ticket = std::max(ticket, queue->forget_topic(topic));
  return ticket;
}

void Queues::topic_grew(std::string_view name) {
  const partition::TopicPtr topic = parts_->common.outside.topics.find(name);
  if (!topic) return;
  for (const QueuePtr& queue : parts_->all()) queue->topic_grew(*topic);
}

}  // namespace daftar::queue
