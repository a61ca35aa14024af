#include <map>

#include "admin_handlers.h"
#include "admin_rules.h"
#include "daftar/broker/services.h"
#include "daftar/group/coordinator.h"
#include "daftar/queue/queues.h"
#include "daftar/storage/store.h"

namespace daftar::broker {
namespace {

using protocol::DeleteTopicsRequest;
using protocol::DeleteTopicsResponse;
using Deletion = DeleteTopicsResponse::Topic;

constexpr std::int16_t kFirstVersionThatKnowsDisabled = 3;

// The reply's entries, before anything is decided.
std::vector<Deletion> entries_of(const DeleteTopicsRequest& request) {
  std::vector<Deletion> entries;
  entries.reserve(request.topics.size() + request.topic_names.size());
  for (const auto& [name, id] : request.topics) entries.push_back({name, id});
  for (const std::string& name : request.topic_names) entries.push_back({name});
  return entries;
}

bool is_well_formed(const Deletion& entry) {
  return entry.name.has_value() != static_cast<bool>(entry.topic_id);
}

// The same for a topic whether it is asked for by name or by id.
using Identity = std::pair<std::string, TopicId>;

Identity identity_of(const partition::Topics& topics, const Deletion& entry) {
  if (!entry.name) return {"", entry.topic_id};
  const partition::TopicPtr topic = topics.find(*entry.name);
  return topic ? Identity{"", topic->id} : Identity{*entry.name, {}};
}

// Leaves one entry for each topic. Those that cannot be acted on are refused.
std::vector<Deletion> screen(const partition::Topics& topics, std::vector<Deletion> asked) {
  std::vector<Deletion> entries;
  std::map<Identity, std::size_t> places;
  for (Deletion& entry : asked) {
    if (!is_well_formed(entry)) {
      entries.push_back(
          refused(entry, {ErrorCode::kInvalidRequest, "give either the topic's name or its id"}));
    } else if (const auto [first, fresh] = places.emplace(identity_of(topics, entry), entries.size());
               fresh) {
      entries.push_back(std::move(entry));
    } else {
      Deletion& earlier = entries[first->second];
      // The client may look for its answer under either.
      if (entry.name) earlier.name = entry.name;
      if (entry.topic_id) earlier.topic_id = entry.topic_id;
      earlier = refused(earlier, {ErrorCode::kInvalidRequest, "the request names this topic more than once"});
    }
  }
  return entries;
}

// The topic, its records, and what groups and queues knew of it go in one round.
Deletion erase(Call& call, const Deletion& entry) {
  Services& services = call.services;
  const auto together = services.store.together();
  const auto deleted =
      entry.name ? services.catalog.delete_topic(*entry.name) : services.catalog.delete_topic(entry.topic_id);
  if (!deleted) return refused(entry, deleted.error());
  call.hold_until(services.groups.topic_deleted(deleted->name));
  call.hold_until(services.queues.topic_deleted(deleted->id));
  return {deleted->name, deleted->id};
}

}  // namespace

DeleteTopicsResponse handle(Call& call, const DeleteTopicsRequest& request) {
  std::vector<Deletion> entries = entries_of(request);
  if (!call.services.catalog.broker_config()->delete_topic_enable) {
    const Refusal disabled{call.version < kFirstVersionThatKnowsDisabled ? ErrorCode::kInvalidRequest
                                                                         : ErrorCode::kTopicDeletionDisabled,
                           "delete.topic.enable is false"};
    for (Deletion& entry : entries) entry = refused(entry, disabled);
    return {.responses = std::move(entries)};
  }
  entries = screen(call.services.topics, std::move(entries));
  for (Deletion& entry : entries) {
    if (entry.error == ErrorCode::kNone) entry = erase(call, entry);
  }
  return {.responses = std::move(entries)};
}

}  // namespace daftar::broker
