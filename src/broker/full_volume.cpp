#include "full_volume.h"

#include <algorithm>
#include <charconv>

#include "admin_rules.h"
#include "daftar/broker/services.h"
#include "refuse_offsets.h"

namespace daftar::broker {
namespace {

using namespace protocol;

Refusal no_space() {
  return {ErrorCode::kKafkaStorageError,
          "the broker's volume is full; delete topics or records, or add space"};
}

template <class Entry>
Entry for_space(Entry entry) {
  return refused(std::move(entry), no_space());
}

std::vector<AddPartitionsToTxnResponse::Topic> refuse_partitions(
    const AddPartitionsToTxnRequest::Transaction& asked) {
  std::vector<AddPartitionsToTxnResponse::Topic> answers;
  for (const auto& topic : asked.topics) {
    answers.push_back({topic.name});
    for (const std::int32_t index : topic.partitions)
      answers.back().partitions.push_back({index, ErrorCode::kCoordinatorNotAvailable});
  }
  return answers;
}

std::optional<AlterConfigsResponse> refuse_resources(const auto& request) {
  if (request.validate_only) return std::nullopt;
  AlterConfigsResponse response;
  for (const auto& resource : request.resources) {
    response.responses.push_back(for_space(AlterConfigsResponse::Resource{
        .resource_type = resource.resource_type, .resource_name = resource.resource_name}));
  }
  return response;
}

// A negative limit is no limit.
bool tightens(std::string_view text, std::int64_t limit) {
  std::int64_t value = -1;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value >= 0 && (limit < 0 || value <= limit);
}

bool lowers_retention(const partition::Topic& topic, const IncrementalAlterConfigsRequest::Config& entry) {
  if (config::Operation{raw(entry.config_operation)} != config::Operation::kSet || !entry.value) return false;
  if (entry.name == "retention.ms") return tightens(*entry.value, topic.config.retention_ms);
  return entry.name == "retention.bytes" && tightens(*entry.value, topic.config.retention_bytes);
}

bool ends_hold(const IncrementalAlterConfigsRequest::Config& entry) {
  return entry.name == "daftar.retention.hold" && entry.value == "false";
}

bool may_go_on(const Call& call, const IncrementalAlterConfigsRequest::Resource& resource) {
  if (resource.resource_type == ConfigResourceType::kGroup)
    return !resource.configs.empty() && std::ranges::all_of(resource.configs, ends_hold);
  if (resource.resource_type != ConfigResourceType::kTopic)
    return resource.resource_type == ConfigResourceType::kBrokerLogger;
  const partition::TopicPtr topic = call.services.topics.find(resource.resource_name);
  return topic && std::ranges::all_of(resource.configs,
                                      [&](const auto& entry) { return lowers_retention(*topic, entry); });
}

}  // namespace

Refused<OffsetCommitRequest> without_room(Call& call, const OffsetCommitRequest& request) {
  return refuse_offsets(call, request, ErrorCode::kCoordinatorNotAvailable);
}

Refused<TxnOffsetCommitRequest> without_room(Call& call, const TxnOffsetCommitRequest& request) {
  return refuse_offsets(call, request, ErrorCode::kCoordinatorNotAvailable);
}

// A producer with no transactional id has no coordinator to look for, so it is only told to wait.
Refused<InitProducerIdRequest> without_room(Call&, const InitProducerIdRequest& request) {
  return InitProducerIdResponse{.error = request.transactional_id ? ErrorCode::kCoordinatorNotAvailable
                                                                  : ErrorCode::kCoordinatorLoadInProgress};
}

Refused<AddPartitionsToTxnRequest> without_room(Call&, const AddPartitionsToTxnRequest& request) {
  AddPartitionsToTxnResponse response{.topics = refuse_partitions(request.transaction)};
  for (const auto& asked : request.transactions)
    response.transactions.push_back({asked.transactional_id, refuse_partitions(asked)});
  return response;
}

// Applications create their topics at every start, and must still hear that those exist.
Refused<CreateTopicsRequest> without_room(Call& call, const CreateTopicsRequest& request) {
  if (request.validate_only) return std::nullopt;
  using Entry = CreateTopicsResponse::Topic;
  CreateTopicsResponse response;
  for (const auto& topic : request.topics) {
    Entry entry{.name = topic.name};
    entry.configs.emplace();
    const Result<> name = call.services.catalog.check_new_name(topic.name);
    response.topics.push_back(name ? for_space(std::move(entry)) : refused(std::move(entry), name.error()));
  }
  return response;
}

Refused<CreatePartitionsRequest> without_room(Call&, const CreatePartitionsRequest& request) {
  if (request.validate_only) return std::nullopt;
  CreatePartitionsResponse response;
  for (const auto& topic : request.topics)
    response.results.push_back(for_space(CreatePartitionsResponse::Topic{.name = topic.name}));
  return response;
}

Refused<AlterConfigsRequest> without_room(Call&, const AlterConfigsRequest& request) {
  return refuse_resources(request);
}

Refused<IncrementalAlterConfigsRequest> without_room(Call& call,
                                                     const IncrementalAlterConfigsRequest& request) {
  const auto allowed = [&](const auto& resource) { return may_go_on(call, resource); };
  return std::ranges::all_of(request.resources, allowed) ? std::nullopt : refuse_resources(request);
}

Refused<CreateAclsRequest> without_room(Call&, const CreateAclsRequest& request) {
  return refuse_all(request, no_space());
}

Refused<AlterUserScramCredentialsRequest> without_room(Call&,
                                                       const AlterUserScramCredentialsRequest& request) {
  if (request.upsertions.empty()) return std::nullopt;
  return refuse_all(request, no_space());
}

Refused<AlterClientQuotasRequest> without_room(Call&, const AlterClientQuotasRequest& request) {
  if (request.validate_only) return std::nullopt;
  return refuse_all(request, no_space());
}

Refused<MetadataRequest> without_room(Call&, MetadataRequest& request) {
  request.allow_auto_topic_creation = false;
  return std::nullopt;
}

}  // namespace daftar::broker
