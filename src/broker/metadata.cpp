#include <algorithm>
#include <unordered_set>

#include "admin_handlers.h"
#include "admin_rules.h"
#include "daftar/base/log.h"
#include "daftar/broker/services.h"
#include "daftar/config/topic_name.h"
#include "daftar/storage/store.h"

namespace daftar::broker {
namespace {

using protocol::MetadataRequest;
using protocol::MetadataResponse;
using Asked = std::vector<MetadataRequest::Topic>;
using Entry = MetadataResponse::Topic;

constexpr std::int16_t kFirstVersionWithLookupById = 12;

Entry describe(const partition::Topics& topics, const partition::Topic& topic) {
  Entry entry{.name = topic.name, .topic_id = topic.id, .is_internal = topic.internal()};
  entry.partitions.reserve(topic.partitions.size());
  for (std::int32_t index = 0; index < std::ssize(topic.partitions); ++index) {
    const auto [node, epoch] = topics.leadership(topic, index);
    entry.partitions.push_back({.partition_index = index,
                                .leader_id = node,
                                .leader_epoch = epoch,
                                .replica_nodes = {node},
                                .isr_nodes = {node}});
  }
  return entry;
}

std::vector<Entry> describe_all(const partition::Topics& topics) {
  std::vector<Entry> entries;
  for (const partition::TopicPtr& topic : topics.all()) entries.push_back(describe(topics, *topic));
  return entries;
}

// As in Kafka, once a request holds an id, its names are passed over.
std::vector<Entry> describe_by_id(const partition::Topics& topics, const Asked& asked) {
  std::vector<Entry> entries;
  std::unordered_set<TopicId> seen;
  for (const auto& [id, name] : asked) {
    if (!id || !seen.insert(id).second) continue;
    const partition::TopicPtr topic = topics.find(id);
    entries.push_back(topic ? describe(topics, *topic)
                            : Entry{.error = ErrorCode::kUnknownTopicId, .topic_id = id});
  }
  return entries;
}

// Finds topics by name for one request, and creates those that it may.
class Finder {
 public:
  Finder(Services& services, bool may_create) : services_(services), may_create_(may_create) {}

  Entry find(const std::string& name) {
    if (const partition::TopicPtr topic = services_.topics.find(name))
      return describe(services_.topics, *topic);
    if (!config::check_topic_name(name)) return {.error = ErrorCode::kInvalidTopic, .name = name};
    const ErrorCode missing = may_create_ ? create(name) : ErrorCode::kUnknownTopicOrPartition;
    const partition::TopicPtr made = services_.topics.find(name);
    return made ? describe(services_.topics, *made) : Entry{.error = missing, .name = name};
  }

 private:
  // Answers with the error to give if the topic is still not there. Another client may be creating it too.
  ErrorCode create(const std::string& name) {
    const auto together = services_.store.together();
    const auto made = services_.catalog.create_topic(name, services_.catalog.broker_config()->num_partitions);
    const ErrorCode error = made ? ErrorCode::kNone : made.error().code;
    // This reply has no room for a reason, so the log gives the first.
    if (!made && error != ErrorCode::kTopicAlreadyExists && !std::exchange(logged_, true)) {
      logging::warn("cannot create topic {} for a client that asked after it: {}", name,
                    made.error().message);
    }
    return error == ErrorCode::kPolicyViolation ? error : ErrorCode::kUnknownTopicOrPartition;
  }

  Services& services_;
  bool may_create_;
  bool logged_ = false;
};

std::vector<Entry> describe_by_name(Services& services, const MetadataRequest& request) {
  const bool enabled = services.catalog.broker_config()->auto_create_topics_enable;
  Finder finder{services, enabled && request.allow_auto_topic_creation};
  std::vector<Entry> entries;
  std::unordered_set<std::string_view> seen;
  for (const auto& [id, name] : *request.topics) {
    if (seen.insert(*name).second) entries.push_back(finder.find(*name));
  }
  return entries;
}

MetadataResponse refuse_all(const Asked& asked) {
  MetadataResponse response{.error = ErrorCode::kInvalidRequest};
  for (const auto& [id, name] : asked) {
    response.topics.push_back({.error = response.error, .name = name.value_or(""), .topic_id = id});
  }
  return response;
}

}  // namespace

MetadataResponse handle(Call& call, const MetadataRequest& request) {
  const auto any = [&](auto test) { return request.topics && std::ranges::any_of(*request.topics, test); };
  const bool by_id = any([](const auto& topic) { return static_cast<bool>(topic.topic_id); });
  const bool nameless = any([](const auto& topic) { return !topic.name; });
  if (by_id ? call.version < kFirstVersionWithLookupById : nameless) return refuse_all(*request.topics);

  Services& services = call.services;
  const std::int32_t node_id = services.catalog.broker_config()->node_id;
  MetadataResponse response{.brokers = {{node_id, call.peer.advertised_host, call.peer.advertised_port}},
                            .cluster_id = services.catalog.cluster_id(),
                            .controller_id = node_id};
  if (!request.topics || (call.version == 0 && request.topics->empty())) {
    response.topics = describe_all(services.topics);
  } else {
    response.topics =
        by_id ? describe_by_id(services.topics, *request.topics) : describe_by_name(services, request);
  }

  if (request.include_cluster_authorized_operations)
    response.cluster_authorized_operations = kAllClusterOperations;
  for (Entry& topic : response.topics) {
    if (request.include_topic_authorized_operations && topic.name) {
      topic.topic_authorized_operations = kAllTopicOperations;
    }
  }
  return response;
}

}  // namespace daftar::broker
