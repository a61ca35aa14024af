#include "clients/calls.h"

#include "daftar/protocol/alter_configs.h"
#include "daftar/protocol/list_offsets.h"
#include "daftar/protocol/offsets.h"

namespace daftar::sim {

using enum ErrorCode;

Story<std::optional<LogModel::Reading>> read(Link& link, LogModel& log, Offset from, bool committed_only,
                                             Millis wait) {
  const LogModel::Fetch fetch{log.marks(), from, committed_only};
  protocol::FetchRequest request = testing::fetch_request(log.topic.id, log.index, from);
  request.max_wait_ms = static_cast<std::int32_t>(wait.count());
  if (committed_only) request.isolation_level = protocol::IsolationLevel::kReadCommitted;
  const auto reply = co_await link.ask(request);
  if (!reply) co_return std::nullopt;
  const auto& answer = reply->responses.at(0).partitions.at(0);
  if (answer.error == kNone) co_return log.judge(fetch, answer);
  if (log.topic.doomed) co_return std::nullopt;
  succeeded("a fetch of " + log.name, answer.error, {kKafkaStorageError, kOffsetOutOfRange});
  if (answer.error == kKafkaStorageError) {
    link.world().tally.count(Event::kUnreadable);
    co_return std::nullopt;
  }

  const auto start = co_await list_offset(link, log, protocol::ListOffsetsRequest::kEarliest);
  if (!start) co_return std::nullopt;
  demand(*start > from, "offset {} of {} is out of range, though it was reached", raw(from), log.name);
  log.starts_at(*start, fetch.known);
  co_return LogModel::Reading{.next = *start};
}

Story<std::optional<Offset>> list_offset(Link& link, const LogModel& log, Timestamp time) {
  const protocol::ListOffsetsRequest request{
      .topics = {{log.topic.rules.name, {{.partition_index = log.index, .timestamp = time}}}}};
  const auto reply = co_await link.ask(request);
  if (!reply || log.topic.doomed) co_return std::nullopt;
  const auto& answer = reply->topics.at(0).partitions.at(0);
  if (!succeeded("ListOffsets of " + log.name, answer.error, {kKafkaStorageError})) co_return std::nullopt;
  co_return answer.offset;
}

Story<std::optional<Offset>> committed_offset(Link& link, std::string group, const LogModel& log) {
  protocol::OffsetFetchRequest request{.groups = {{.group_id = std::move(group)}}, .require_stable = true};
  request.groups.front().topics = {{{.topic_id = log.topic.id, .partition_indexes = {log.index}}}};
  const auto reply = co_await link.ask(request);
  if (!reply || log.topic.doomed) co_return std::nullopt;
  succeeded("OffsetFetch", reply->groups.at(0).error);
  const auto& answer = reply->groups.at(0).topics.at(0).partitions.at(0);
  if (!succeeded("OffsetFetch", answer.error, {kUnstableOffsetCommit})) co_return std::nullopt;
  co_return answer.committed_offset;
}

Story<std::optional<Offset>> check_offset(Link& link, std::string group, const LogModel& log,
                                          OffsetModel& model) {
  World& world = link.world();
  const Moment asked = world.moment();
  const auto found = co_await committed_offset(link, group, log);
  if (found) model.read(*found, asked, world.moment(), fmt::format("{} for {}", group, log.name));
  co_return found;
}

Story<std::optional<ErrorCode>> commit_offset(Link& link, const Committer& committer, const LogModel& log,
                                              Offset offset, OffsetModel& model) {
  const protocol::OffsetCommitRequest request{
      .group_id = committer.group,
      .generation_id_or_member_epoch = committer.epoch,
      .member_id = committer.member,
      .topics = {{.topic_id = log.topic.id, .partitions = {{log.index, offset}}}}};
  World& world = link.world();
  OffsetModel::Write& write = model.write(offset, world.moment());
  const auto reply = co_await link.ask(request);
  if (!reply) co_return std::nullopt;
  const ErrorCode error = reply->topics.at(0).partitions.at(0).error;
  write.refused = error != kNone;
  if (write.refused) co_return error;
  write.answered = world.moment().tick;
  world.tally.count(Event::kOffsetCommit);
  co_return error;
}

Story<std::string> get_config(Link& link, const Resource& resource, const char* key) {
  const protocol::DescribeConfigsRequest request{
      .resources = {{resource.type, resource.name, std::vector<std::string>{key}}}};
  const auto reply = co_await link.insist(request);
  succeeded("DescribeConfigs", reply.results.at(0).error);
  co_return reply.results.at(0).configs.at(0).value.value();
}

Story<ErrorCode> set_config(Link& link, const Resource& resource, const char* key, const std::string& value) {
  const protocol::IncrementalAlterConfigsRequest request{
      .resources = {{resource.type, resource.name, {{key, protocol::ConfigOperation::kSet, value}}}}};
  const auto reply = co_await link.insist(request);
  co_return reply.responses.at(0).error;
}

Story<std::optional<protocol::MetadataResponse::Topic>> describe_topic(Link& link, const std::string& name) {
  protocol::MetadataRequest request{.allow_auto_topic_creation = false};
  request.topics.emplace().push_back({.name = name});
  const auto reply = co_await link.insist(request);
  if (!succeeded("Metadata", reply.topics.at(0).error, {kUnknownTopicOrPartition})) co_return std::nullopt;
  co_return reply.topics.at(0);
}

}  // namespace daftar::sim
