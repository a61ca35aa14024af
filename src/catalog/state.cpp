#include "daftar/catalog/state.h"

#include "daftar/config/topic_name.h"

// A key is its kind in one byte, and for a topic the name. A value is its format in one byte, and then:
//
//   cluster id     16 bytes
//   producer ids   int64 end
//   topic          16 bytes of id, int32 partitions, and to the end, sized keys and values of its overrides
namespace daftar::catalog {
namespace {

enum class Kind : std::uint8_t { kClusterId = 1, kProducerIds = 2, kTopic = 3 };

constexpr std::uint8_t kFormat = 1;

Bytes key_of(Kind kind, std::string_view name = "") {
  Bytes key;
  ByteWriter out{key};
  out.write(kind);
  out.put(name);
  return key;
}

template <class Write>
Bytes value_of(const Write& write) {
  Bytes value;
  ByteWriter out{value};
  out.write(kFormat);
  write(out);
  return value;
}

replay::Entry entry_of(const ClusterId& record) {
  return {key_of(Kind::kClusterId), value_of([&](ByteWriter& out) { out.uuid(record.id); })};
}

replay::Entry entry_of(const ProducerIdsReserved& record) {
  return {key_of(Kind::kProducerIds), value_of([&](ByteWriter& out) { out.write(record.end); })};
}

replay::Entry entry_of(const TopicEntry& topic) {
  const auto write = [&](ByteWriter& out) {
    out.uuid(topic.id);
    out.write(topic.partitions);
    for (const auto& [key, value] : topic.overrides) {
      out.sized(key);
      out.sized(value);
    }
  };
  return {key_of(Kind::kTopic, topic.name), value_of(write)};
}

replay::Entry entry_of(const TopicDeleted& record) {
  return {key_of(Kind::kTopic, record.name), std::nullopt};
}

ByteReader open_value(std::optional<ByteView> value) {
  ByteReader in{value.value_or("")};
  if (const auto format = in.read<std::uint8_t>(); format != kFormat) {
    throw Malformed(fmt::format("a catalog record has format {}, which this version cannot read", format));
  }
  return in;
}

TopicEntry read_topic(ByteView name, ByteReader in) {
  TopicEntry topic{.name = std::string{name}, .id = in.uuid(), .partitions = in.read<std::int32_t>()};
  while (!in.done()) {
    const ByteView key = in.sized();
    topic.overrides.emplace(key, in.sized());
  }
  if (!config::check_topic_name(name) || !topic.id || topic.partitions < 1) {
    throw Malformed("a topic's record in the catalog has no valid name, id or partition count");
  }
  return topic;
}

std::int32_t counted_partitions(const TopicEntry& topic) {
  return config::is_reserved_topic(topic.name) ? 0 : topic.partitions;
}

}  // namespace

replay::Entry State::encode(const Record& record) {
  return std::visit([](const auto& alternative) { return entry_of(alternative); }, record);
}

std::optional<State::Record> State::decode(ByteView key, std::optional<ByteView> value) {
  ByteReader in{key};
  switch (in.read<Kind>()) {
    case Kind::kClusterId:
      return ClusterId{open_value(value).uuid()};
    case Kind::kProducerIds:
      return ProducerIdsReserved{open_value(value).read<ProducerId>()};
    case Kind::kTopic:
      if (!value) return TopicDeleted{std::string{in.rest()}};
      return read_topic(in.rest(), open_value(value));
  }
  return std::nullopt;
}

void State::apply(const Record& record) {
  std::visit([this](const auto& alternative) { change(alternative); }, record);
}

void State::change(const TopicEntry& topic) {
  TopicEntry& held = topics_[config::collision_key(topic.name)];
  names_.erase(held.id);
  client_partitions_ += counted_partitions(topic) - counted_partitions(held);
  held = topic;
  names_[topic.id] = topic.name;
}

void State::change(const TopicDeleted& record) {
  const TopicEntry* topic = find(record.name);
  if (topic == nullptr) return;  // Compaction has dropped its creation.
  client_partitions_ -= counted_partitions(*topic);
  names_.erase(topic->id);
  topics_.erase(config::collision_key(record.name));
}

const TopicEntry* State::find(std::string_view name) const {
  const TopicEntry* alike = find_alike(name);
  return alike != nullptr && alike->name == name ? alike : nullptr;
}

const TopicEntry* State::find(const TopicId& id) const {
  const auto found = names_.find(id);
  return found == names_.end() ? nullptr : find(found->second);
}

const TopicEntry* State::find_alike(std::string_view name) const {
  const auto found = topics_.find(config::collision_key(name));
  return found == topics_.end() ? nullptr : &found->second;
}

}  // namespace daftar::catalog
