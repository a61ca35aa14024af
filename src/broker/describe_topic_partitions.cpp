#include <algorithm>
#include <set>

#include "admin_handlers.h"
#include "admin_rules.h"
#include "daftar/broker/services.h"
#include "daftar/config/topic_name.h"

namespace daftar::broker {
namespace {

using protocol::DescribeTopicPartitionsRequest;
using protocol::DescribeTopicPartitionsResponse;
using Cursor = DescribeTopicPartitionsRequest::Cursor;
using PagedTopic = DescribeTopicPartitionsResponse::Topic;

bool has_valid_cursor(const DescribeTopicPartitionsRequest& request) {
  if (!request.cursor) return true;
  const auto is_cursors = [&](const auto& topic) { return topic.name == request.cursor->topic_name; };
  return request.cursor->partition_index >= 0 &&
         (request.topics.empty() || std::ranges::any_of(request.topics, is_cursors));
}

// Fills one reply with topics that are offered in the order of their names.
class Page {
 public:
  Page(const Call& call, Cursor start, std::int32_t room)
      : topics_(call.services.topics), access_(call.access()), start_(std::move(start)), room_(room) {}

  // `topic` is null if there is none of that name.
  void offer(std::string_view name, const partition::TopicPtr& topic) {
    if (response_.next_cursor || name < start_.topic_name) return;
    if (room_ == 0) {
      response_.next_cursor = Cursor{std::string{name}, 0};
      return;
    }
    PagedTopic entry{
        .name = std::string{name},
        .topic_authorized_operations = kAllTopicOperations & access_.operations(acl::topic(name)).bits};
    if (topic) {
      fill(entry, *topic);
    } else {
      entry.error =
          config::check_topic_name(name) ? ErrorCode::kUnknownTopicOrPartition : ErrorCode::kInvalidTopic;
    }
    response_.topics.push_back(std::move(entry));
  }

  void deny(std::string_view name) {
    if (name >= start_.topic_name)
      response_.topics.push_back({ErrorCode::kTopicAuthorizationFailed, std::string{name}});
  }

  DescribeTopicPartitionsResponse take() { return std::move(response_); }

 private:
  void fill(PagedTopic& entry, const partition::Topic& topic) {
    entry.topic_id = topic.id;
    entry.is_internal = topic.internal();
    std::int32_t index = topic.name == start_.topic_name ? start_.partition_index : 0;
    for (; room_ > 0 && topic.find(index) != nullptr; ++index, --room_) {
      const auto [node, epoch] = topics_.leadership(topic, index);
      entry.partitions.push_back({.partition_index = index,
                                  .leader_id = node,
                                  .leader_epoch = epoch,
                                  .replica_nodes = {node},
                                  .isr_nodes = {node},
                                  .eligible_leader_replicas = std::vector<std::int32_t>{},
                                  .last_known_elr = std::vector<std::int32_t>{}});
    }
    if (topic.find(index) != nullptr) response_.next_cursor = Cursor{topic.name, index};
  }

  const partition::Topics& topics_;
  security::Access& access_;
  Cursor start_;
  std::int32_t room_;  // For partitions.
  DescribeTopicPartitionsResponse response_;
};

}  // namespace

DescribeTopicPartitionsResponse handle(Call& call, const DescribeTopicPartitionsRequest& request) {
  if (!has_valid_cursor(request)) {
    DescribeTopicPartitionsResponse refusal;
    for (const auto& [name] : request.topics) refusal.topics.push_back({ErrorCode::kInvalidRequest, name});
    return refusal;
  }
  const partition::Topics& topics = call.services.topics;
  const std::int32_t most = call.services.catalog.broker_config()->max_request_partitions;
  Page page{call, request.cursor.value_or(Cursor{}), std::clamp(request.response_partition_limit, 1, most)};
  if (request.topics.empty()) {
    for (const partition::TopicPtr& topic : topics.all()) {
      if (call.access().allows(acl::Operation::kDescribe, acl::topic(topic->name)))
        page.offer(topic->name, topic);
    }
  } else {
    std::set<std::string_view> names;
    for (const auto& [name] : request.topics) names.insert(name);
    for (const std::string_view name : names) {
      call.access().grants(acl::Operation::kDescribe, acl::topic(name)) ? page.offer(name, topics.find(name))
                                                                        : page.deny(name);
    }
  }
  return page.take();
}

}  // namespace daftar::broker
