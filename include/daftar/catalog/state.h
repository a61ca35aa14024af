#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>

#include "daftar/base/ids.h"
#include "daftar/config/server_config.h"
#include "daftar/replay/state_log.h"

namespace daftar::catalog {

// Each record holds the whole of what its key names, so compaction may drop any earlier one.

struct ClusterId {
  Uuid id;
};

// Every producer id below `end` may have been handed out.
struct ProducerIdsReserved {
  ProducerId end{};
};

struct TopicEntry {
  std::string name;
  TopicId id;
  std::int32_t partitions = 0;
  config::Properties overrides;
  bool operator==(const TopicEntry&) const = default;
};

struct TopicDeleted {
  std::string name;
};

// What clients have set for a broker, which is named by its id, or by nothing for all brokers.
struct BrokerOverrides {
  std::string name;
  config::Properties overrides;
};

struct GroupOverrides {
  std::string name;
  config::Properties overrides;
};

// The catalog's replay::Machine.
class State {
 public:
  using Record =
      std::variant<ClusterId, ProducerIdsReserved, TopicEntry, TopicDeleted, BrokerOverrides, GroupOverrides>;
  using Overrides = std::map<std::string, config::Properties, std::less<>>;  // None is empty.

  static replay::Entry encode(const Record& record);
  static std::optional<Record> decode(ByteView key, std::optional<ByteView> value);
  void apply(const Record& record);

  const Uuid& cluster_id() const { return cluster_id_; }
  ProducerId producer_ids_end() const { return producer_ids_end_; }
  // In all topics but the broker's own.
  std::int64_t client_partitions() const { return client_partitions_; }

  // Each is null if there is none.
  const TopicEntry* find(std::string_view name) const;
  const TopicEntry* find(const TopicId& id) const;
  // The topic of this name, or of one that differs only in `.` and `_`. There is at most one.
  const TopicEntry* find_alike(std::string_view name) const;

  // By config::collision_key of the name.
  const std::map<std::string, TopicEntry>& topics() const { return topics_; }

  config::Properties broker_overrides(std::string_view name) const;
  config::Properties group_overrides(std::string_view name) const;
  const Overrides& groups() const { return groups_; }

  bool operator==(const State&) const = default;

 private:
  void change(const ClusterId& record) { cluster_id_ = record.id; }
  void change(const ProducerIdsReserved& record) { producer_ids_end_ = record.end; }
  void change(const TopicEntry& topic);
  void change(const TopicDeleted& record);
  void change(const BrokerOverrides& record);
  void change(const GroupOverrides& record);

  Uuid cluster_id_;
  ProducerId producer_ids_end_{};
  std::map<std::string, TopicEntry> topics_;
  std::map<TopicId, std::string> names_;
  std::int64_t client_partitions_ = 0;
  Overrides brokers_;
  Overrides groups_;
};

}  // namespace daftar::catalog
