#include "daftar/client/assignment.h"

namespace daftar::client {
namespace {

// Both layouts are a version, entries that each begin with a topic's name, and nullable user data.
template <class Entry>
Bytes encode(const std::vector<Entry>& entries, const auto& name_of, const auto& write_rest) {
  Bytes bytes;
  ByteWriter out{bytes};
  out.write(std::int16_t{0});
  out.write(static_cast<std::int32_t>(entries.size()));
  for (const Entry& entry : entries) {
    const std::string& name = std::invoke(name_of, entry);
    out.write(static_cast<std::int16_t>(name.size()));
    out.put(name);
    write_rest(entry, out);
  }
  out.sized({});
  return bytes;
}

}  // namespace

Bytes encode_subscription(const std::vector<std::string>& topics) {
  return encode(topics, std::identity{}, [](const std::string&, ByteWriter&) {});
}

Bytes encode_assignment(const Partitions& partitions) {
  struct Topic {
    std::string name;
    std::vector<std::int32_t> indexes;
  };
  std::vector<Topic> topics;
  for (const auto& [topic, index] : partitions) entry_for(topic, topics).indexes.push_back(index);
  return encode(topics, &Topic::name, [](const Topic& topic, ByteWriter& out) {
    out.write(static_cast<std::int32_t>(topic.indexes.size()));
    for (const std::int32_t index : topic.indexes) out.write(index);
  });
}

Partitions decode_assignment(ByteView bytes) {
  Partitions partitions;
  if (const auto assigned = group::read_assignment(bytes)) {
    for (const auto& [topic, index] : *assigned) partitions.push_back({std::string{topic}, index});
  }
  return partitions;
}

std::map<std::string, Partitions> assign(std::string_view assignor,
                                         const std::map<std::string, Subscribed>& topics) {
  std::map<std::string, Partitions> shares;
  std::size_t turn = 0;
  for (const auto& [name, topic] : topics) {
    const std::size_t members = topic.members.size();
    for (std::int32_t index = 0; index < topic.partitions; ++index) {
      // A range depends only on the counts, so topics of one size go to the same members.
      const std::size_t in_range =
          static_cast<std::size_t>(index) * members / static_cast<std::size_t>(topic.partitions);
      shares[topic.members[assignor == kAssignors[0] ? in_range : turn++ % members]].push_back({name, index});
    }
  }
  return shares;
}

}  // namespace daftar::client
