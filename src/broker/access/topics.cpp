#include <set>

#include "daftar/catalog/catalog.h"
#include "verdicts.h"

namespace daftar::broker {

using namespace access;
using namespace protocol;

namespace {

using MetadataTopic = MetadataResponse::Topic;

// Leaves the names that the caller may describe, and create if it must. Answers with the refusals of the
// rest.
std::vector<MetadataTopic> strike_names(Call& call, MetadataRequest& request) {
  const bool creates =
      request.allow_auto_topic_creation && call.services.catalog.broker_config()->auto_create_topics_enable;
  request.allow_auto_topic_creation = false;
  std::set<std::string> forbidden;
  std::erase_if(*request.topics, [&](const MetadataRequest::Topic& topic) {
    const std::string& name = *topic.name;
    const bool missing = creates && !call.services.topics.find(name);
    const bool granted =
        call.access().grants(kDescribe, acl::topic(name)) && (!missing || grants_creation(call, name));
    if (granted && missing) request.allow_auto_topic_creation = true;
    if (!granted) forbidden.insert(name);
    return !granted;
  });
  std::vector<MetadataTopic> refusals;
  refusals.reserve(forbidden.size());
  for (const std::string& name : forbidden) refusals.push_back({.error = kTopicDenied, .name = name});
  return refusals;
}

std::optional<DeleteTopicsResponse::Topic> refusal_to_delete(Call& call,
                                                             const DeleteTopicsRequest::Topic& asked) {
  using Entry = DeleteTopicsResponse::Topic;
  const partition::TopicPtr topic =
      asked.name ? call.services.topics.find(*asked.name) : call.services.topics.find(asked.topic_id);
  if (!asked.name && !topic) return std::nullopt;
  const std::string& name = asked.name ? *asked.name : topic->name;
  const bool visible = call.access().allows(kDescribe, acl::topic(name));
  if (!topic && visible)
    return Entry{name, asked.topic_id, ErrorCode::kUnknownTopicOrPartition, "there is no such topic"};
  if (call.access().grants(kDelete, acl::topic(name))) return std::nullopt;
  return denied(Entry{visible ? name : asked.name, asked.topic_id}, kTopicDenied);
}

}  // namespace

Verdict<MetadataRequest> authorize(Call& call, MetadataRequest& request) {
  const bool all = !request.topics || (call.version == 0 && request.topics->empty());
  // With any id or missing name, the handler creates nothing.
  const bool by_name = !all && std::ranges::all_of(*request.topics, [](const auto& topic) {
    return topic.name && !topic.topic_id;
  });
  std::vector<MetadataTopic> refusals = by_name ? strike_names(call, request) : std::vector<MetadataTopic>{};
  // To the handler, version 0 with no topics left asks for all of them.
  const bool none = by_name && request.topics->empty();
  return {.amend = [&call, all, none, refusals = std::move(refusals)](MetadataResponse& response) {
    std::erase_if(response.topics, [&](const MetadataTopic& topic) {
      return none || (all && !call.access().allows(kDescribe, acl::topic(*topic.name)));
    });
    for (MetadataTopic& topic : response.topics) {
      if (!topic.name) continue;
      narrow(call, topic.topic_authorized_operations, acl::topic(*topic.name));
      if (topic.error == ErrorCode::kNone && !call.access().grants(kDescribe, acl::topic(*topic.name))) {
        topic = {.error = kTopicDenied, .name = std::nullopt, .topic_id = topic.topic_id};
      }
    }
    append(response.topics, refusals);
    narrow(call, response.cluster_authorized_operations, acl::kCluster);
  }};
}

Verdict<CreateTopicsRequest> authorize(Call& call, CreateTopicsRequest& request) {
  Verdict<CreateTopicsRequest> verdict = partly<CreateTopicsRequest>(
      request.topics, &CreateTopicsResponse::topics,
      [&](const auto& topic) { return grants_creation(call, topic.name); },
      [](const auto& topic, auto& entry) {
        entry = {.name = topic.name, .error = kTopicDenied, .error_message = "Authorization failed."};
        entry.configs.emplace();
      });
  return and_then(std::move(verdict), [&call](CreateTopicsResponse& response) {
    for (CreateTopicsResponse::Topic& topic : response.topics) {
      if (topic.error != ErrorCode::kNone || call.access().allows(kDescribeConfigs, acl::topic(topic.name)))
        continue;
      topic = {.name = topic.name, .topic_id = topic.topic_id, .topic_config_error = kTopicDenied};
      topic.configs.emplace();
    }
  });
}

Verdict<DeleteTopicsRequest> authorize(Call& call, DeleteTopicsRequest& request) {
  using Entry = DeleteTopicsResponse::Topic;
  if (call.access().allows(kDelete, acl::kCluster)) return {};
  std::vector<Entry> refusals =
      strike<Entry>(request.topics, [&](const auto& topic) { return refusal_to_delete(call, topic); });
  append(refusals, strike<Entry>(request.topic_names,
                                 [&](const std::string& name) { return refusal_to_delete(call, {name}); }));
  return {.amend = [refusals = std::move(refusals)](DeleteTopicsResponse& response) {
    append(response.responses, refusals);
  }};
}

Verdict<CreatePartitionsRequest> authorize(Call& call, CreatePartitionsRequest& request) {
  return partly<CreatePartitionsRequest>(
      request.topics, &CreatePartitionsResponse::results,
      [&](const auto& topic) { return call.access().grants(kAlter, acl::topic(topic.name)); },
      [](const auto& topic, auto& entry) {
        entry = denied(CreatePartitionsResponse::Topic{topic.name}, kTopicDenied);
      });
}

}  // namespace daftar::broker
