#include "daftar/base/log.h"
#include "daftar/catalog/catalog.h"
#include "rules.h"

// The catalog's calls for a file that has been read again.
namespace daftar::catalog {
namespace {

void warn_of_overrides(const config::Layers& layers, const config::Properties& settings) {
  for (const auto& [key, value] : settings) {
    const auto old = layers.at_start.find(key);
    const bool changed = old == layers.at_start.end() || old->second != value;
    if (changed && (layers.node.contains(key) || layers.cluster.contains(key)))
      logging::warn("{} keeps the value that a client has set, until a client deletes that", key);
  }
}

}  // namespace

Result<> Catalog::check_reload(const config::ServerConfig& config) const {
  if (const auto conflict = config::find_conflict(config::resolve_live(config.broker, *broker_layers()))) {
    return refuse(ErrorCode::kInvalidConfig, "with the overrides that clients have set on the broker, {}",
                  conflict->message);
  }
  const auto check_topics = [&](const State& state) -> Result<> {
    std::int64_t added = 0;
    for (const config::DeclaredTopic& declared : config.topics) {
      const Result<TopicEntry> planned = plan_declared(state, config.broker, declared, random_);
      if (!planned) {
        return refuse(planned.error().code, "cannot keep the topic {} as declared: {}", declared.name,
                      planned.error().message);
      }
      const TopicEntry* const before = state.find(declared.name);
      added += planned->partitions - (before != nullptr ? before->partitions : 0);
    }
    return added > 0 ? check_room(state, config.broker, added) : Result<>{};
  };
  return runtime_.read(check_topics).reply;
}

void Catalog::reload(const config::ServerConfig& config) {
  warn_of_overrides(*broker_layers(), config.settings);
  runtime_.write([&](const State& state) {
    in_force_.start_from(config);
    follow_broker(state);
    return replay::Decision<State::Record, std::monostate>{};
  });
  declare_all(config);
}

}  // namespace daftar::catalog
