#include "consumer_story.h"

namespace daftar::group {

void Reader::hear(const HeartbeatResponse& response) {
  if (response.error != kNone) return;
  epoch = response.member_epoch;
  if (!response.assignment) return;
  assigned.clear();
  for (const auto& [topic, indexes] : response.assignment->topic_partitions) {
    for (const std::int32_t index : indexes) assigned.emplace(topic, index);
  }
  reading.insert(assigned.begin(), assigned.end());
}

HeartbeatRequest Reader::full_request() const {
  std::vector<HeartbeatRequest::Topic> owned;
  owned.reserve(reading.size());
  for (const auto& [topic, index] : reading) owned.push_back({topic, {index}});
  return {group, id, epoch, instance, "rack-1", 20'000, names, regex, assignor, std::move(owned)};
}

HeartbeatResponse ConsumerStory::send(const HeartbeatRequest& request, std::int16_t version) {
  return groups->heartbeat({version, "reader", "10.0.0.7"}, request, group_config).reply;
}

ErrorCode ConsumerStory::beat(Reader& reader) {
  const HeartbeatResponse response = send(reader.full_request());
  reader.hear(response);
  return response.error;
}

ErrorCode ConsumerStory::quit(Reader& reader, std::int32_t epoch) {
  reader.assigned.clear();
  reader.let_go();
  reader.epoch = 0;
  return send({reader.group, reader.id, epoch, reader.instance}).error;
}

void ConsumerStory::settle(const std::vector<Reader*>& readers) {
  // To join, to hear what to give up, to say so, and to take what the others gave up.
  for (int round = 0; round < 4; ++round) {
    for (Reader* reader : readers) {
      ASSERT_EQ(beat(*reader), kNone) << reader->id;
      reader->let_go();
    }
  }
  ASSERT_EQ(look(readers.front()->group).group_state, "Stable");
}

protocol::ConsumerGroupDescribeResponse::Group ConsumerStory::look(const std::string& group) {
  return groups->describe_groups({{group}}).reply.groups.at(0);
}

Partitions ConsumerStory::partitions(const std::string& topic, const std::vector<std::int32_t>& indexes) {
  Partitions chosen;
  for (const std::int32_t index : indexes) chosen.emplace(topics.find(topic)->id, index);
  return chosen;
}

Partitions ConsumerStory::all_of(const std::string& topic) {
  const partition::TopicPtr found = topics.find(topic);
  Partitions all;
  for (std::int32_t index = 0; found && found->find(index); ++index) all.emplace(found->id, index);
  return all;
}

}  // namespace daftar::group
