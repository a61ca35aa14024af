#include "daftar/catalog/in_force.h"

#include "daftar/base/log.h"

namespace daftar::catalog {
namespace {

// A key may have been stored, unchecked, by a release in which it had no effect.
config::Properties still_valid(config::Properties overrides) {
  std::erase_if(overrides, [](const auto& each) {
    if (config::find_broker_setting(each.first) == nullptr) return false;
    const Result<std::string> value = config::check_broker_value(each.first, each.second);
    if (!value) logging::warn("ignoring what a client once set: {}", value.error().message);
    return !value;
  });
  return overrides;
}

}  // namespace

InForce::InForce(const config::ServerConfig& config)
    : values_(Values{.broker = std::make_shared<config::BrokerConfig>(config.broker),
                     .layers = std::make_shared<config::Layers>()}) {
  start_from(config);
}

void InForce::start_from(const config::ServerConfig& config) {
  const auto values = values_.lock();
  values->at_start = std::make_shared<config::BrokerConfig>(config.broker);
  values->layers = std::make_shared<config::Layers>(
      config::Layers{config.settings, values->layers->cluster, values->layers->node});
}

std::shared_ptr<const config::GroupConfig> InForce::group(std::string_view name) const {
  const auto values = values_.lock();
  const auto found = values->groups.find(name);
  if (found != values->groups.end()) return found->second;
  return {values->broker, &values->broker->group_defaults};
}

void InForce::follow_broker(const State& state) {
  Values fresh{at_start()};
  fresh.layers = std::make_shared<config::Layers>(
      config::Layers{.at_start = layers()->at_start,
                     .cluster = still_valid(state.broker_overrides("")),
                     .node = still_valid(state.broker_overrides(std::to_string(fresh.at_start->node_id)))});
  fresh.broker = std::make_shared<config::BrokerConfig>(config::resolve_live(*fresh.at_start, *fresh.layers));
  for (const auto& [name, overrides] : state.groups()) {
    fresh.groups.emplace(
        name, std::make_shared<config::GroupConfig>(config::resolve_group(*fresh.broker, overrides)));
  }
  std::swap(*values_.lock(), fresh);
}

void InForce::follow_group(const GroupOverrides& group) {
  const auto values = values_.lock();
  if (group.overrides.empty()) {
    values->groups.erase(group.name);
  } else {
    values->groups[group.name] =
        std::make_shared<config::GroupConfig>(config::resolve_group(*values->broker, group.overrides));
  }
}

}  // namespace daftar::catalog
