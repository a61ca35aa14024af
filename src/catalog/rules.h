#pragma once

#include "daftar/base/result.h"
#include "daftar/catalog/state.h"
#include "daftar/config/alter.h"
#include "daftar/config/resolve.h"

// What a client or a declaration may do to a topic or the broker. A plan is what would then be stored.
namespace daftar::catalog {

Result<TopicEntry> existing(const State& state, std::string_view name);
Result<TopicEntry> existing(const State& state, const TopicId& id);

Result<> check_room(const State& state, const config::BrokerConfig& broker, std::int64_t added);
Result<> check_new_name(const State& state, std::string_view name);
// Passes on any topic but the broker's own.
Result<TopicEntry> changeable(TopicEntry topic);

Result<TopicEntry> plan_creation(const State& state, const config::BrokerConfig& broker, TopicEntry topic);
Result<TopicEntry> plan_growth(const State& state, const config::BrokerConfig& broker, TopicEntry topic,
                               std::int32_t partitions);
Result<TopicEntry> plan_alteration(const State& state, const config::BrokerConfig& broker,
                                   std::string_view name, const config::Alteration& alteration);
// Lays the declared overrides over those that the topic has, and drops any of those that cannot stay.
Result<TopicEntry> plan_declaration(const config::BrokerConfig& broker, TopicEntry topic,
                                    const config::Properties& declared);
// Creates the topic, or brings it up to its declaration.
Result<TopicEntry> plan_declared(const State& state, const config::BrokerConfig& broker,
                                 const config::DeclaredTopic& declared, Random& random);

// The layer of that reach as it would then be stored.
Result<config::Properties> plan_broker_overrides(const config::BrokerConfig& at_start, config::Layers layers,
                                                 config::Reach reach, const config::Alteration& alteration);

}  // namespace daftar::catalog
