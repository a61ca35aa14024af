#pragma once

#include <algorithm>
#include <vector>

#include "daftar/broker/services.h"
#include "daftar/partition/topics.h"
#include "rules.h"

// What the rules are made of.
namespace daftar::broker::access {

using enum acl::Operation;

inline constexpr ErrorCode kTopicDenied = ErrorCode::kTopicAuthorizationFailed;
inline constexpr ErrorCode kGroupDenied = ErrorCode::kGroupAuthorizationFailed;
inline constexpr ErrorCode kClusterDenied = ErrorCode::kClusterAuthorizationFailed;
inline constexpr ErrorCode kTransactionDenied = ErrorCode::kTransactionalIdAuthorizationFailed;

// Clients and scripts look for Kafka's own words.
inline std::string denial_text(ErrorCode code) {
  if (code == kTopicDenied) return "Topic authorization failed.";
  if (code == kGroupDenied) return "Group authorization failed.";
  if (code == kClusterDenied) return "Cluster authorization failed.";
  return "Transactional Id authorization failed.";
}

// Puts a denial into a reply, or into one of its entries.
template <class Entry>
Entry denied(Entry entry, ErrorCode code) {
  entry.error = code;
  if constexpr (requires { entry.error_message; }) entry.error_message = denial_text(code);
  return entry;
}

// For a reply with one error for the whole request.
template <class Request>
Verdict<Request> only_if(bool granted, ErrorCode code) {
  if (granted) return {};
  return {.refusal = denied(typename Request::Response{}, code)};
}

// The number of a partition, under whichever name a message has it.
auto& index_of(auto& partition) {
  if constexpr (requires { partition.partition_index; }) {
    return partition.partition_index;
  } else if constexpr (requires { partition.partition_id; }) {
    return partition.partition_id;
  } else if constexpr (requires { partition.partition; }) {
    return partition.partition;
  } else if constexpr (requires { partition.index; }) {
    return partition.index;
  } else {
    return partition;
  }
}

// Adds a denial for each partition that was asked for.
template <class Answer>
void deny_each(const auto& asked, std::vector<Answer>& answers, ErrorCode code = kTopicDenied) {
  for (const auto& partition : asked)
    index_of(answers.emplace_back(denied(Answer{}, code))) = index_of(partition);
}

// Takes out of `asked` each item that `refusal_for` answers with an entry of the reply.
template <class Entry, class Asked, class RefusalFor>
std::vector<Entry> strike(std::vector<Asked>& asked, const RefusalFor& refusal_for) {
  std::vector<Entry> refusals;
  std::erase_if(asked, [&](const Asked& item) {
    std::optional<Entry> refusal = refusal_for(item);
    if (refusal) refusals.push_back(std::move(*refusal));
    return refusal.has_value();
  });
  return refusals;
}

template <class Entry>
void append(std::vector<Entry>& entries, const std::vector<Entry>& more) {
  entries.insert(entries.end(), more.begin(), more.end());
}

// Lets through the items that are `granted`, and adds what `deny` makes of each other to the reply's
// `entries`.
template <class Request, class Asked, class Response, class Entry, class Granted, class Deny>
Verdict<Request> partly(std::vector<Asked>& asked, std::vector<Entry> Response::* entries,
                        const Granted& granted, const Deny& deny) {
  std::vector<Entry> refusals = strike<Entry>(asked, [&](const Asked& item) -> std::optional<Entry> {
    if (granted(item)) return std::nullopt;
    Entry entry;
    deny(item, entry);
    return entry;
  });
  if (refusals.empty()) return {};
  return {.amend = [entries, refusals = std::move(refusals)](Response& response) {
    append(response.*entries, refusals);
  }};
}

// The same verdict, on a request of which nothing is left for the handler.
template <class Request>
Verdict<Request> unhandled(const Verdict<Request>& verdict) {
  typename Request::Response refusal;
  if (verdict.amend) verdict.amend(refusal);
  return {std::move(refusal)};
}

inline bool grants_creation(Call& call, std::string_view topic) {
  return call.access().allows(kCreate, acl::kCluster) || call.access().grants(kCreate, acl::topic(topic));
}

// For a topic that a message gives by id in some versions. An id that is nobody's passes, to be refused as
// such.
inline bool grants_topic(Call& call, acl::Operation operation, bool by_id, std::string_view name,
                         const TopicId& id) {
  if (!by_id) return call.access().grants(operation, acl::topic(name));
  const partition::TopicPtr topic = call.services.topics.find(id);
  return !topic || call.access().grants(operation, acl::topic(topic->name));
}

// Narrows a reply's authorized operations, if it has them, to the caller's.
inline void narrow(Call& call, std::int32_t& operations, acl::Resource resource) {
  if (operations == protocol::kOperationsOmitted) return;
  const acl::Operations allowed = call.access().operations(resource);
  operations =
      resource.type != acl::ResourceType::kCluster || allowed.has(kDescribe) ? allowed.bits & operations : 0;
}

}  // namespace daftar::broker::access
