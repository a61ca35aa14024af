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

Committer::Group::Group(std::string id, const TopicId& topic, std::int32_t partitions)
    : name(std::move(id)),
      request(request_for(name, topic, partitions)),
      slots(static_cast<std::size_t>(partitions)) {
  for (char*& slot : slots) slot = request.find(kMarkedOffset);
}

void Committer::add_group(std::int32_t number, std::int32_t partitions) {
  const std::string name = fmt::format("{}-{}", topic_.name(), number);
  groups_.emplace_back(name, topic_.id(), partitions);
  const protocol::FindCoordinatorRequest find{.coordinator_keys = {name}};
  await_ok("FindCoordinator", [&] { return topic_.admin().call(find).coordinators.at(0).error; });
  await_ok("OffsetFetch", [&] { return fetch_offsets(topic_.admin(), name).error; });
}

void Committer::verify_and_delete() {
  std::vector<std::string> names;
  for (const Group& group : groups_) {
    const auto held = fetch_offsets(topic_.admin(), group.name);
    require_ok("OffsetFetch", held.error);
    const auto current = [&](const auto& partition) { return partition.committed_offset == group.last_sent; };
    if (held.topics.empty() ||
        std::ranges::count_if(held.topics[0].partitions, current) != std::ssize(group.slots)) {
      throw std::runtime_error(
          fmt::format("group {} lacks its last commit, of offset {}", group.name, raw(group.last_sent)));
    }
    names.push_back(group.name);
  }
  const auto deleted = topic_.admin().call(protocol::DeleteGroupsRequest{names});
  for (const auto& result : deleted.results) require_ok("DeleteGroups", result.error);
}

Stencil& Committer::next_request() {
  Group& group = groups_[turns_++ % groups_.size()];
  group.last_sent = group.last_sent + 1;
  for (char* slot : group.slots) store_big_endian(slot, group.last_sent);
  return group.request;
}

std::uint64_t Committer::on_reply(ByteReader& reply) {
  const auto response = protocol::decode_response<OffsetCommitRequest>(reply, kVersion<OffsetCommitRequest>);
  for (const auto& partition : response.topics.at(0).partitions) require_ok("OffsetCommit", partition.error);
  return 1;
}

}  // namespace daftar::load
