#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daftar/base/environment.h"
#include "daftar/base/result.h"
#include "daftar/catalog/in_force.h"
#include "daftar/catalog/state.h"
#include "daftar/config/alter.h"
#include "daftar/config/server_config.h"
#include "daftar/partition/topics.h"
#include "daftar/replay/runtime.h"

namespace daftar::catalog {

// Of the hidden topic that holds the catalog's own log.
inline constexpr TopicId kCatalogTopicId{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}};

enum class Mode { kApply, kValidateOnly };

// The cluster's id, its topics, all that clients have configured, and the producer ids handed out. Any thread
// may call it.
//
// A change appends one record and then tells partition::Topics. The caller keeps the two in one journal
// round, the constructor's changes too, and shows a client nothing of the catalog until ticket() commits.
class Catalog {
 public:
  // Replays the log, serves every topic, and brings the offsets topic and the declared ones up to date.
  // Throws std::runtime_error if a declared topic cannot be had.
  Catalog(const config::ServerConfig& config, Environment environment, std::unique_ptr<replay::StateLog> log,
          partition::Topics& topics);

  // These three are cheap, and show what clients have altered.
  std::shared_ptr<const config::BrokerConfig> broker_config() const { return in_force_.broker(); }
  std::shared_ptr<const config::Layers> broker_layers() const { return in_force_.layers(); }
  // The same pointer for as long as nothing is altered.
  std::shared_ptr<const config::GroupConfig> group_config(std::string_view group_id) const {
    return in_force_.group(group_id);
  }

  // Without what they have altered.
  std::shared_ptr<const config::BrokerConfig> config_at_start() const { return in_force_.at_start(); }

  std::string cluster_id() const { return cluster_id_; }

  // Of the latest change. It is published before partition::Topics shows that change, and takes no lock.
  Ticket ticket() const { return ticket_.load(std::memory_order_acquire); }

  // One that was never handed out, whatever crashes came between.
  replay::Held<ProducerId> next_producer_id();

  Result<TopicEntry> describe_topic(std::string_view name) const;

  // Whether a client could create a topic of this name just now.
  Result<> check_new_name(std::string_view name) const;
  // The overrides are in Kafka's syntax.
  Result<TopicEntry> create_topic(std::string_view name, std::int32_t partitions,
                                  const config::Properties& overrides = {}, Mode mode = Mode::kApply);
  // `partitions` is the new total.
  Result<TopicEntry> grow_topic(std::string_view name, std::int32_t partitions, Mode mode = Mode::kApply);
  // Each answers with the topic as it was.
  Result<TopicEntry> delete_topic(std::string_view name);
  Result<TopicEntry> delete_topic(const TopicId& id);

  // Each is in force when it returns, and changes all or nothing. A group need not exist.
  Result<> alter_topic(std::string_view name, const config::Alteration& alteration, Mode mode = Mode::kApply);
  Result<> alter_broker(config::Reach reach, const config::Alteration& alteration, Mode mode = Mode::kApply);
  Result<> alter_group(std::string_view name, const config::Alteration& alteration, Mode mode = Mode::kApply);

  // Whether the file's new settings and declarations can stand beside what is here.
  Result<> check_reload(const config::ServerConfig& config) const;
  // Takes them as a start would. The settings that are read only at the start must be unchanged.
  void reload(const config::ServerConfig& config);

  config::Properties group_overrides(std::string_view name) const;
  std::vector<std::string> configured_groups() const;

 private:
  using Plan = std::function<Result<TopicEntry>(const State&)>;

  Result<TopicEntry> put(Mode mode, const Plan& plan);
  Result<TopicEntry> erase(const Plan& plan);
  void serve(const TopicEntry& topic);
  void serve_all(const State& state);
  void follow_broker(const State& state);

  void resume();
  void keep_internal_topic(std::string_view name, std::int32_t partitions, std::int64_t segment_bytes);
  void declare_all(const config::ServerConfig& config);
  void declare(const config::DeclaredTopic& declared);
  void declare(const config::DeclaredGroup& declared);

  InForce in_force_;
  Random& random_;
  partition::Topics& topics_;
  std::atomic<Ticket> ticket_{};
  replay::Runtime<State> runtime_;
  std::string cluster_id_;         // Fixed by the constructor.
  ProducerId next_producer_id_{};  // Under the runtime's lock. A restart skips what is left of the block.
};

}  // namespace daftar::catalog
