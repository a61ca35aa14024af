#include "view.h"

#include <algorithm>

#include "daftar/config/text.h"
#include "daftar/group/coordinator.h"
#include "daftar/http/message.h"
#include "daftar/partition/topics.h"
#include "daftar/queue/queues.h"

namespace daftar::http {
namespace {

using broker::GroupLag;
using broker::PartitionLag;

void keep_seen(GroupLag& lag, const View& view) {
  const partition::Topic* last = nullptr;
  bool hidden = false;
  std::erase_if(lag.partitions, [&](const PartitionLag& each) {
    if (std::exchange(last, each.topic.get()) != each.topic.get())
      hidden = !view.sees(acl::topic(each.topic->name));
    return hidden;
  });
  lag = broker::sum_up(std::move(lag.group), std::move(lag.partitions));
}

}  // namespace

void View::require(acl::Operation operation, acl::Resource resource) const {
  if (!access || access->grants(operation, resource)) return;
  throw Failure(Status::kForbidden, fmt::format("you have no right to {} the {} {}", acl::name_of(operation),
                                                acl::name_of(resource.type), config::quote(resource.name)));
}

std::vector<partition::TopicPtr> View::topics() const {
  std::vector<partition::TopicPtr> all = services.topics.all();
  std::erase_if(all, [this](const partition::TopicPtr& each) { return !sees(acl::topic(each->name)); });
  return all;
}

partition::TopicPtr View::topic(std::string_view name) const {
  require(acl::Operation::kDescribe, acl::topic(name));
  partition::TopicPtr found = services.topics.find(name);
  if (!found) throw Failure(Status::kNotFound, fmt::format("there is no topic {}", config::quote(name)));
  return found;
}

replay::Held<std::vector<GroupListing>> View::groups() const {
  auto [listed, ticket] = services.groups.list_groups({});
  std::erase_if(listed.groups, [this](const GroupListing& each) { return !sees(acl::group(each.group_id)); });
  std::ranges::sort(listed.groups, {}, &GroupListing::group_id);
  return {std::move(listed.groups), ticket};
}

replay::Held<std::vector<GroupLag>> View::lags() const {
  auto all = services.lag.of_all();
  std::erase_if(all.reply, [this](const GroupLag& each) { return !sees(acl::group(each.group)); });
  for (GroupLag& each : all.reply) keep_seen(each, *this);
  return all;
}

replay::Held<GroupLag> View::lag(std::string_view group) const {
  require(acl::Operation::kDescribe, acl::group(group));
  auto held = services.lag.of(group);
  keep_seen(held.reply, *this);
  return held;
}

replay::Held<std::vector<queue::Status>> View::queues() const {
  auto all = services.queues.statuses();
  std::erase_if(all.reply, [this](const queue::Status& each) { return !sees(acl::group(each.name)); });
  for (queue::Status& status : all.reply)
    status.hide([this](std::string_view name) { return !sees(acl::topic(name)); });
  std::ranges::sort(all.reply, {}, [](const queue::Status& each) { return std::tie(each.name, each.route); });
  return all;
}

GroupLag View::backlog(const queue::Status& status) const {
  const Timestamp now = services.environment.clock.wall();
  std::vector<PartitionLag> partitions;
  for (const queue::PartitionStatus& each : status.partitions) {
    partition::TopicPtr source = services.topics.find(each.topic_id);
    if (!source) continue;
    partitions.push_back({.topic = std::move(source),
                          .partition = each.partition,
                          .records = each.ready + each.in_flight,
                          .behind = each.age_at(now).value_or(Millis{0}),
                          .lost = each.lost});
  }
  return broker::sum_up(status.name, std::move(partitions));
}

std::map<std::string, Jobs> by_topic(const queue::Status& status) {
  std::map<std::string, Jobs> parts;
  for (const queue::PartitionStatus& partition : status.partitions) parts[partition.topic].add(partition);
  return parts;
}

std::vector<GroupLag> by_topic(const GroupLag& lag) {
  std::vector<GroupLag> parts;
  for (auto first = lag.partitions.begin(); first != lag.partitions.end();) {
    const auto last = std::find_if(first, lag.partitions.end(),
                                   [&](const PartitionLag& each) { return each.topic != first->topic; });
    parts.push_back(broker::sum_up(lag.group, {first, last}));
    first = last;
  }
  return parts;
}

partition::Traffic traffic_of(const partition::Topic& topic) {
  partition::Traffic sum;
  for (const auto& partition : topic.partitions) {
    const partition::Traffic traffic = partition->traffic();
    sum.records_in += traffic.records_in;
    sum.bytes_in += traffic.bytes_in;
    sum.bytes_out += traffic.bytes_out;
  }
  return sum;
}

std::uint64_t size_of(const partition::Topic& topic) {
  std::uint64_t size = 0;
  for (const auto& partition : topic.partitions) size += partition->size_in_bytes();
  return size;
}

}  // namespace daftar::http
