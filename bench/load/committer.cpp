#include "committer.h"

#include <fmt/core.h>

#include <algorithm>

#include "daftar/protocol/group_admin.h"
#include "daftar/protocol/membership.h"
#include "daftar/protocol/offsets.h"

namespace daftar::load {
namespace {

using protocol::OffsetCommitRequest;

OffsetCommitRequest request_for(const std::string& group, const TopicId& topic, std::int32_t partitions) {
  OffsetCommitRequest request{.group_id = group, .topics = {{.topic_id = topic}}};
  for (std::int32_t index = 0; index < partitions; ++index) {
    request.topics[0].partitions.push_back(
        {.partition_index = index, .committed_offset = kMarkedOffset, .committed_metadata = ""});
  }
  return request;
}

protocol::OffsetFetchResponse::Group fetch_offsets(client::Connection& admin, const std::string& group) {
  const protocol::OffsetFetchRequest request{.groups = {{.group_id = group}}};
  return admin.call(request, kVersion<protocol::OffsetFetchRequest>).groups.at(0);
}

}  // namespace

Committer::Committer(ScratchTopic& topic, std::int32_t partitions, std::int32_t number)
    : Link(topic.target(), 1),
      topic_(topic),
      group_(fmt::format("{}-{}", topic.name(), number)),
      request_(request_for(group_, topic.id(), partitions)),
      slots_(static_cast<std::size_t>(partitions)) {
  for (char*& slot : slots_) slot = request_.find(kMarkedOffset);

  const protocol::FindCoordinatorRequest find{.coordinator_keys = {group_}};
  await_ok("FindCoordinator", [&] { return topic.admin().call(find).coordinators.at(0).error; });
  await_ok("OffsetFetch", [&] { return fetch_offsets(topic.admin(), group_).error; });
}

void Committer::verify_and_delete() {
  const auto held = fetch_offsets(topic_.admin(), group_);
  require_ok("OffsetFetch", held.error);
  const auto current = [&](const auto& partition) { return partition.committed_offset == last_sent_; };
  if (held.topics.empty() ||
      std::ranges::count_if(held.topics[0].partitions, current) != std::ssize(slots_)) {
    throw std::runtime_error(
        fmt::format("group {} lacks its last commit, of offset {}", group_, raw(last_sent_)));
  }
  require_ok("DeleteGroups",
             topic_.admin().call(protocol::DeleteGroupsRequest{{group_}}).results.at(0).error);
}

Stencil& Committer::next_request() {
  last_sent_ = last_sent_ + 1;
  for (char* slot : slots_) store_big_endian(slot, last_sent_);
  return request_;
}

std::uint64_t Committer::on_reply(ByteReader& reply) {
  const auto response = protocol::decode_response<OffsetCommitRequest>(reply, kVersion<OffsetCommitRequest>);
  for (const auto& partition : response.topics.at(0).partitions) require_ok("OffsetCommit", partition.error);
  return 1;
}

}  // namespace daftar::load
