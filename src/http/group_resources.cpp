#include "daftar/catalog/catalog.h"
#include "daftar/config/text.h"
#include "daftar/group/consumer_protocol.h"
#include "daftar/group/coordinator.h"
#include "resources.h"
#include "text.h"

namespace daftar::http::resources {
namespace {

using broker::GroupLag;
using broker::PartitionLag;

struct Member {
  std::string id;
  std::optional<std::string> instance;
  std::string client;
  std::string host;
  std::map<std::string, std::vector<std::int32_t>> assignment;
};

std::vector<Member> classic_members(const protocol::DescribeGroupsResponse::Group& described) {
  std::vector<Member> members;
  for (const auto& each : described.members) {
    Member& member = members.emplace_back(
        Member{each.member_id, each.group_instance_id, each.client_id, each.client_host});
    if (described.protocol_type != group::kConsumerProtocol) continue;
    const auto assigned = group::read_assignment(each.member_assignment);
    for (const auto& [topic, index] : assigned.value_or(std::vector<group::AssignedPartition>{}))
      member.assignment[std::string{topic}].push_back(index);
  }
  return members;
}

// Of a group whose partitions the broker assigns.
template <class Described>
std::vector<Member> assigned_members(const Described& described) {
  std::vector<Member> members;
  for (const auto& each : described.members) {
    Member& member = members.emplace_back(Member{each.member_id, {}, each.client_id, each.client_host});
    if constexpr (requires { each.instance_id; }) member.instance = each.instance_id;
    for (const auto& topic : each.assignment.topic_partitions)
      member.assignment[topic.topic_name] = topic.partitions;
  }
  return members;
}

std::vector<Member> members_of(const GroupListing& listing, Question& question) {
  const group::Coordinator& groups = question.view.services.groups;
  const std::vector<std::string> ids{listing.group_id};
  if (listing.group_type == "share")
    return assigned_members(question.take(groups.describe_share_groups({ids})).groups.front());
  if (listing.group_type == "consumer") {
    const protocol::ConsumerGroupDescribeRequest request{ids};
    return assigned_members(question.take(groups.describe_groups(request)).groups.front());
  }
  return classic_members(question.take(groups.describe_groups({ids}, 0)).groups.front());
}

GroupListing existing_group(Question& question, std::string_view name) {
  if (std::optional<GroupListing> found = find_group(question, name)) return std::move(*found);
  throw Failure(Status::kNotFound, fmt::format("there is no group {}", config::quote(name)));
}

// Of a group, or of one of its partitions.
Json lag_figures(const auto& lag) {
  return {{"records", lag.records},
          {"seconds", seconds_or_null(lag.behind)},
          {"margin_seconds", seconds_or_null(lag.until_retention)},
          {"lost", lag.lost}};
}

Json summary_of(const GroupListing& listing, const GroupLag& lag, Question& question) {
  const std::vector<GroupLag> parts = by_topic(lag);
  Json topics = Json::array();
  for (std::size_t i = 0; i < std::min(parts.size(), kMostTopicsNamed); ++i)
    topics.push_back(parts[i].partitions.front().topic->name);
  return {{"name", shown(listing.group_id)},
          {"type", listing.group_type},
          {"state", listing.group_state},
          {"paused", question.view.services.catalog.group_config(listing.group_id)->paused},
          {"members", members_of(listing, question).size()},
          {"topics", std::move(topics)},
          {"topic_count", parts.size()},
          {"lag", parts.empty() ? Json() : lag_figures(lag)}};
}

GroupLag only_in(GroupLag lag, std::string_view topic) {
  std::erase_if(lag.partitions, [&](const PartitionLag& each) { return each.topic->name != topic; });
  return broker::sum_up(std::move(lag.group), std::move(lag.partitions));
}

}  // namespace

std::optional<GroupListing> find_group(Question& question, std::string_view name) {
  for (GroupListing& each : question.take(question.view.groups())) {
    if (shown(each.group_id) == name) return std::move(each);
  }
  question.view.require(acl::Operation::kDescribe, acl::group(name));
  return std::nullopt;
}

Json groups(Question& question) {
  struct Row {
    GroupListing listing;
    GroupLag lag;
  };
  const auto topic = question.text("topic");
  std::vector<GroupLag> lags = question.take(question.view.lags());
  for (const queue::Status& status : question.take(question.view.queues())) {
    if (!status.route) lags.push_back(question.view.backlog(status));
  }
  std::ranges::sort(lags, {}, &GroupLag::group);
  std::vector<Row> rows;
  auto next = lags.begin();
  for (GroupListing& listing : question.take(question.view.groups())) {
    next = std::ranges::lower_bound(next, lags.end(), listing.group_id, {}, &GroupLag::group);
    GroupLag lag = next != lags.end() && next->group == listing.group_id ? std::move(*next++) : GroupLag{};
    if (topic) lag = only_in(std::move(lag), *topic);
    if ((!topic || !lag.partitions.empty()) && question.matches(shown(listing.group_id)))
      rows.push_back({std::move(listing), std::move(lag)});
  }
  if (question.text("order") == "lag") {
    std::erase_if(rows, [](const Row& row) { return row.lag.partitions.empty(); });
    std::ranges::sort(rows, [](const Row& one, const Row& other) {
      return std::tie(other.lag.behind, other.lag.records, one.listing.group_id) <
             std::tie(one.lag.behind, one.lag.records, other.listing.group_id);
    });
  }
  return page_of(question, rows.size(), [&](std::size_t place) {
    return summary_of(rows[place].listing, rows[place].lag, question);
  });
}

Json one_group(Question& question) {
  const GroupListing listing = existing_group(question, question.required("name"));
  return summary_of(listing, question.take(question.view.lag(listing.group_id)), question);
}

Json members(Question& question) {
  const std::optional<GroupListing> listing = find_group(question, question.required("group"));
  std::vector<Member> all = listing ? members_of(*listing, question) : std::vector<Member>{};
  std::ranges::sort(all, {}, &Member::id);
  return page_of(question, all.size(), [&](std::size_t place) -> Json {
    Member& member = all[place];
    Json assignment = Json::array();
    for (auto& [topic, indexes] : member.assignment) {
      std::ranges::sort(indexes);
      if (question.view.sees(acl::topic(topic)))
        assignment.push_back({{"topic", topic}, {"partitions", indexes}});
    }
    return {{"id", member.id},
            {"instance", or_null(member.instance)},
            {"client", member.client},
            {"host", member.host.substr(member.host.starts_with('/') ? 1 : 0)},
            {"assignment", std::move(assignment)}};
  });
}

Json offsets(Question& question) {
  const GroupListing listing = existing_group(question, question.required("group"));
  const GroupLag lag = question.take(question.view.lag(listing.group_id));
  return page_of(question, lag.partitions.size(), [&](std::size_t place) -> Json {
    const PartitionLag& each = lag.partitions[place];
    return {{"topic", each.topic->name},
            {"partition", each.partition},
            {"committed", each.has_commit() ? Json(raw(each.committed)) : Json()},
            {"end", raw(each.end)},
            {"lag", lag_figures(each)}};
  });
}

}  // namespace daftar::http::resources
