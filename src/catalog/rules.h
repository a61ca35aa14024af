#pragma once

#include "daftar/base/result.h"
#include "daftar/catalog/state.h"

// What a client or a declaration may do to a topic. A plan is the topic as it would then be stored.
namespace daftar::catalog {

Result<TopicEntry> existing(const State& state, std::string_view name);
Result<TopicEntry> existing(const State& state, const TopicId& id);

Result<> check_new_name(const State& state, std::string_view name);
// Passes on any topic but the broker's own.
Result<TopicEntry> changeable(TopicEntry topic);

Result<TopicEntry> plan_creation(const State& state, const config::BrokerConfig& broker, TopicEntry topic);
Result<TopicEntry> plan_growth(const State& state, const config::BrokerConfig& broker, TopicEntry topic,
                               std::int32_t partitions);
// Lays `overrides` over those that the topic has.
Result<TopicEntry> plan_overrides(const config::BrokerConfig& broker, TopicEntry topic,
                                  config::Properties overrides);

}  // namespace daftar::catalog
