#include "daftar/catalog/state.h"

#include "daftar/config/topic_name.h"

// docs/storage.md describes the records.
namespace daftar::catalog {
namespace {

enum class Kind : std::uint8_t { kClusterId = 1, kProducerIds = 2, kTopic = 3, kBroker = 4, kGroup = 5 };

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

void write_overrides(ByteWriter& out, const config::Properties& overrides) {
  for (const auto& [key, value] : overrides) {
    out.sized(key);
    out.sized(value);
  }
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
    write_overrides(out, topic.overrides);
  };
  return {key_of(Kind::kTopic, topic.name), value_of(write)};
}

replay::Entry entry_of(const TopicDeleted& record) {
  return {key_of(Kind::kTopic, record.name), std::nullopt};
}

replay::Entry entry_of(Kind kind, std::string_view name, const config::Properties& overrides) {
  if (overrides.empty()) return {key_of(kind, name), std::nullopt};
  return {key_of(kind, name), value_of([&](ByteWriter& out) { write_overrides(out, overrides); })};
}

replay::Entry entry_of(const BrokerOverrides& record) {
  return entry_of(Kind::kBroker, record.name, record.overrides);
}

replay::Entry entry_of(const GroupOverrides& record) {
  return entry_of(Kind::kGroup, record.name, record.overrides);
}

ByteReader open_value(std::optional<ByteView> value) {
  ByteReader in{value.value_or("")};
  if (const auto format = in.read<std::uint8_t>(); format != kFormat) {
    throw Malformed(fmt::format("a catalog record has format {}, which this version cannot read", format));
  }
  return in;
}

config::Properties read_overrides(ByteReader in) {
  config::Properties overrides;
  while (!in.done()) {
    const ByteView key = in.sized();
    overrides.emplace(key, in.sized());
  }
  return overrides;
}

template <class Record>
Record read_named(ByteView name, std::optional<ByteView> value) {
  return {std::string{name}, value ? read_overrides(open_value(value)) : config::Properties{}};
}

TopicEntry read_topic(ByteView name, ByteReader in) {
  TopicEntry topic{.name = std::string{name}, .id = in.uuid(), .partitions = in.read<std::int32_t>()};
  topic.overrides = read_overrides(in);
  if (!config::check_topic_name(name) || !topic.id || topic.partitions < 1) {
    throw Malformed("a topic's record in the catalog has no valid name, id or partition count");
  }
  return topic;
}

std::int32_t counted_partitions(const TopicEntry& topic) {
  return config::is_reserved_topic(topic.name) ? 0 : topic.partitions;
}

void put(State::Overrides& all, const std::string& name, const config::Properties& overrides) {
  if (overrides.empty()) {
    all.erase(name);
  } else {
    all[name] = overrides;
  }
}

config::Properties get(const State::Overrides& all, std::string_view name) {
  const auto found = all.find(name);
  return found == all.end() ? config::Properties{} : found->second;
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
    case Kind::kBroker:
      return read_named<BrokerOverrides>(in.rest(), value);
    case Kind::kGroup:
      return read_named<GroupOverrides>(in.rest(), value);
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

void State::change(const BrokerOverrides& record) { put(brokers_, record.name, record.overrides); }

void State::change(const GroupOverrides& record) { put(groups_, record.name, record.overrides); }

config::Properties State::broker_overrides(std::string_view name) const { return get(brokers_, name); }

config::Properties State::group_overrides(std::string_view name) const { return get(groups_, name); }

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
