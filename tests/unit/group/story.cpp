#include "story.h"

#include <fmt/format.h>

#include "daftar/base/log.h"

namespace daftar::group {
namespace {

Bytes consumer_bytes(const std::vector<std::string>& topics, ByteView after_each) {
  Bytes bytes;
  ByteWriter out{bytes};
  out.write(std::int16_t{0});
  out.write(static_cast<std::int32_t>(topics.size()));
  for (const std::string& topic : topics) {
    out.write(static_cast<std::int16_t>(topic.size()));
    out.put(topic);
    out.put(after_each);
  }
  out.write(std::int32_t{-1});
  return bytes;
}

template <class Response>
void fulfil(Awaited<Response>& awaited, Response response, Ticket ticket) {
  EXPECT_EQ(++awaited.calls, 1);
  awaited.response = std::move(response);
  awaited.ticket = ticket;
}

std::string text_of(const protocol::ConsumerGroupDescribeResponse::Assignment& assignment) {
  std::string text;
  for (const auto& topic : assignment.topic_partitions) {
    text += fmt::format("{}:{} ", topic.topic_name, fmt::join(topic.partitions, ","));
  }
  return text;
}

std::string text_of(const protocol::ShareGroupDescribeResponse::Group& group) {
  std::string text = fmt::format("{} {}", group.group_state, group.assignor_name);
  for (const auto& m : group.members) {
    text += fmt::format(" [{} {} {} {} {} {} {}]", m.member_id, m.rack_id.value_or("-"), m.member_epoch,
                        m.client_id, m.client_host, fmt::join(m.subscribed_topic_names, ","),
                        text_of(m.assignment));
  }
  return text;
}

// What its members hold must always last. Its epoch and target must if it has settled.
void draw(const protocol::ConsumerGroupDescribeResponse::Group& group,
          std::map<std::string, std::string>& rows) {
  std::string& holdings = rows[group.group_id + " holdings"];
  std::string settled = fmt::format("{} {} {}", group.group_state, group.group_epoch, group.assignor_name);
  for (const auto& m : group.members) {
    holdings += fmt::format("[{} {} {} {} {} {} {} /{}/ {}]", m.member_id, m.instance_id.value_or("-"),
                            m.rack_id.value_or("-"), m.member_epoch, m.client_id, m.client_host,
                            fmt::join(m.subscribed_topic_names, ","), m.subscribed_topic_regex.value(),
                            text_of(m.assignment));
    settled += fmt::format(" [{}]", text_of(m.target_assignment));
  }
  if (group.group_state == "Stable" || group.group_state == "Empty")
    rows[group.group_id + " members"] = settled;
}

}  // namespace

Bytes subscription(const std::vector<std::string>& topics) { return consumer_bytes(topics, ""); }

Bytes assignment(const std::string& topic, const std::vector<std::int32_t>& partitions) {
  Bytes list;
  ByteWriter out{list};
  out.write(static_cast<std::int32_t>(partitions.size()));
  for (const std::int32_t index : partitions) out.write(index);
  return consumer_bytes({topic}, list);
}

void GroupStory::Timers::post_after(Millis delay, Task task) {
  ++posted;
  ++outstanding;
  inner.post_after(delay, [this, posted_in = epoch, run = std::move(task)] {
    if (posted_in != epoch) return;
    --outstanding;
    run();
  });
}

GroupStory::GroupStory(std::size_t shards, std::uint64_t seed)
    : simulation(seed),
      config{.offsets_retention = 24h,
             .offsets_retention_check_interval = 10min,
             .offset_metadata_max_bytes = 4096,
             .group_min_session_timeout = 6s,
             .group_max_session_timeout = 30min,
             .group_max_size = 1000,
             .group_consumer_max_size = 10'000},
      logs(shards) {
  config.max_groups = config::default_broker_config().max_groups;
  logging::set_level(logging::Level::kWarn);
  make_topic("orders", 3);
  make_topic("refunds", 3);
  restart();
}

void GroupStory::TearDown() {
  const auto live = picture();
  for (const char* const when : {"after a restart", "after compaction"}) {
    restart();
    auto replayed = picture();
    std::erase_if(replayed, [&](const auto& row) {
      return row.first.ends_with("members") && !live.contains(row.first);
    });
    EXPECT_EQ(replayed, live) << when;
    for (testing::StoredEntries& log : logs) log.compact();
  }
}

void GroupStory::restart() {
  if (groups) groups->stop();
  ++timers.epoch;
  timers.outstanding = 0;
  std::vector<std::unique_ptr<replay::StateLog>> opened;
  opened.reserve(logs.size());
  for (testing::StoredEntries& log : logs) opened.push_back(std::make_unique<testing::FakeStateLog>(log));
  groups = std::make_unique<Coordinator>(
      Environment{simulation, simulation, timers, simulation.loop(), simulation.loop()},
      [this] { return std::make_shared<config::BrokerConfig>(config); }, topics, std::move(opened));
}

void GroupStory::make_topic(const std::string& name, std::int32_t partitions) {
  const partition::TopicPtr before = topics.find(name);
  topics.serve(name, before ? before->id : simulation.uuid(), partitions, {});
  if (groups) groups->topic_grew(name);
}

void GroupStory::delete_topic(const std::string& name) {
  topics.remove(TopicId{topics.find(name)->id});
  groups->topic_deleted(name);
}

void GroupStory::send_join(Client& client) {
  client.join = std::make_shared<Awaited<protocol::JoinGroupResponse>>();
  client.sync.reset();
  const protocol::JoinGroupRequest request{client.group,    client.session_ms, client.rebalance_ms,
                                           client.id,       client.instance,   client.protocol_type,
                                           client.protocols};
  groups->join({client.version, client.name, "10.0.0.7"}, request,
               [&client, awaited = client.join](protocol::JoinGroupResponse response, Ticket ticket) {
                 // NOT_COORDINATOR comes as a story ends, when its clients are gone.
                 if (response.error == kNone || response.error == kMemberIdRequired) {
                   client.id = response.member_id;
                   client.generation = response.generation_id;
                 }
                 fulfil(*awaited, std::move(response), ticket);
               });
}

void GroupStory::join(Client& client) {
  send_join(client);
  if (!client.waits() && client.joined().error == kMemberIdRequired) send_join(client);
}

void GroupStory::sync(Client& client, const Assignments& assignments) {
  client.sync = std::make_shared<Awaited<protocol::SyncGroupResponse>>();
  groups->sync({client.group, client.generation, client.id, client.instance, {}, {}, assignments},
               [awaited = client.sync](protocol::SyncGroupResponse response, Ticket ticket) {
                 fulfil(*awaited, std::move(response), ticket);
               });
}

ErrorCode GroupStory::heartbeat(const Client& client) {
  return groups->heartbeat({client.group, client.generation, client.id, client.instance}).reply.error;
}

ErrorCode GroupStory::leave(const Client& client) {
  return groups->leave({client.group, {}, {{client.id, client.instance}}}, 5).reply.members.at(0).error;
}

void GroupStory::form(const std::vector<Client*>& clients) {
  for (Client* client : clients) join(*client);
  if (clients.size() > 1) join(*clients.front());
  Assignments assignments;
  for (const Client* client : clients) assignments.push_back({client->id, client->name});
  for (Client* client : clients) sync(*client, assignments);
  ASSERT_EQ(state(clients.front()->group), "Stable");
}

void GroupStory::pass(Millis duration, const std::vector<const Client*>& alive) {
  const Millis step = alive.empty() ? duration : 5s;
  for (; duration > 0ms; duration -= step) {
    for (const Client* client : alive) heartbeat(*client);
    simulation.advance(std::min(step, duration));
  }
}

protocol::OffsetCommitRequest GroupStory::commit_request(const Client& client, const std::string& topic,
                                                         std::int64_t offset) {
  return {
      client.group, client.generation, client.id, client.instance, -1, {{topic, {}, {{0, Offset{offset}}}}}};
}

ErrorCode GroupStory::commit(const protocol::OffsetCommitRequest& request, std::int16_t version) {
  return groups->commit_offsets(request, version).reply.topics.at(0).partitions.at(0).error;
}

ErrorCode GroupStory::commit(const Client& client, std::int64_t offset, const std::string& topic) {
  return commit(commit_request(client, topic, offset));
}

std::int64_t GroupStory::committed(const std::string& topic, const std::string& group) {
  const protocol::OffsetFetchRequest request{group, {{{topic, {}, {0}}}}};
  return raw(groups->fetch_offsets(request, 7).reply.topics.at(0).partitions.at(0).committed_offset);
}

protocol::DescribeGroupsResponse::Group GroupStory::describe(const std::string& group) {
  return groups->describe_groups({{group}}, 5).reply.groups.at(0);
}

std::map<std::string, std::string> GroupStory::picture() {
  std::map<std::string, std::string> rows;
  const auto listed = groups->list_groups({}).reply.groups;
  for (const auto& listing : listed) {
    std::string& offsets = rows[listing.group_id + " offsets"];
    const auto fetched = groups->fetch_offsets({listing.group_id}, 7).reply.topics;
    for (const auto& topic : fetched) {
      for (const auto& p : topic.partitions) {
        offsets += fmt::format("{}-{}={},{},{} ", topic.name, p.partition_index, raw(p.committed_offset),
                               raw(p.committed_leader_epoch), p.metadata.value());
      }
    }
    if (listing.group_type == "consumer") {
      draw(groups->describe_groups({{listing.group_id}}).reply.groups.at(0), rows);
      continue;
    }
    if (listing.group_type == "share") {
      rows[listing.group_id + " sharers"] =
          text_of(groups->describe_share_groups({{listing.group_id}}).reply.groups.at(0));
      continue;
    }
    if (listing.group_state.ends_with("Rebalance")) continue;
    const auto group = describe(listing.group_id);
    std::string& members = rows[listing.group_id + " members"];
    members = fmt::format("{} {} {}", group.group_state, group.protocol_type, group.protocol_data);
    for (const auto& m : group.members) {
      members += fmt::format(" [{} {} {} {} {} {}]", m.member_id, m.group_instance_id.value_or("-"),
                             m.client_id, m.client_host, m.member_metadata, m.member_assignment);
    }
  }
  return rows;
}

}  // namespace daftar::group
