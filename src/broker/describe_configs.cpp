#include <algorithm>
#include <set>

#include "admin_handlers.h"
#include "admin_rules.h"
#include "computed_configs.h"
#include "daftar/broker/services.h"
#include "daftar/config/resolve.h"
#include "daftar/config/topic_name.h"
#include "root_logger.h"

namespace daftar::broker {
namespace {

using protocol::ConfigResourceType;
using protocol::ConfigSource;
using protocol::DescribeConfigsRequest;
using protocol::DescribeConfigsResponse;
using AskedResource = DescribeConfigsRequest::Resource;
using Config = DescribeConfigsResponse::Config;
using DescribedResource = DescribeConfigsResponse::Resource;
using Configs = std::vector<Config>;

// A few bytes of request can ask for kilobytes of reply, any number of times.
constexpr std::size_t kLargestReply = 128 * kMiB;

bool is_known(ConfigResourceType type) {
  using enum ConfigResourceType;
  return type == kTopic || type == kBroker || type == kBrokerLogger || type == kClientMetrics ||
         type == kGroup;
}

bool is_wanted(const AskedResource& resource, std::string_view key) {
  const auto& keys = resource.configuration_keys;
  return !keys || keys->empty() || std::ranges::find(*keys, key) != keys->end();
}

// Kafka lists a key's synonyms from its own name on, and takes the source from that list. So a time that
// comes from a coarser key, such as log.retention.hours, has no synonyms and counts as a default.
void start_at_own_name(config::Description& described, const config::Setting& setting) {
  const auto is_fallback = [&](const config::Synonym& synonym) { return synonym.key != setting.key; };
  std::vector<config::Synonym>& synonyms = described.synonyms;
  const bool overridden =
      described.source() == config::Source::kTopic || described.source() == config::Source::kGroup;
  const auto first = synonyms.begin() + (overridden ? 1 : 0);
  synonyms.erase(first, std::find_if_not(first, synonyms.end(), is_fallback));
}

// Describes the resources of one request.
class Describer {
 public:
  Describer(const catalog::Catalog& catalog, const DescribeConfigsRequest& request)
      : catalog_(catalog), layers_(catalog.broker_layers()), request_(request) {}

  Result<Configs> describe(const AskedResource& resource) {
    if (size_ > kLargestReply) {
      return refuse(ErrorCode::kPolicyViolation, "the reply is over {} MiB; ask for less",
                    kLargestReply / kMiB);
    }
    const ConfigResourceType type = resource.resource_type;
    const std::string& name = resource.resource_name;
    if (type == ConfigResourceType::kTopic) return describe_topic(resource);
    if (type == ConfigResourceType::kBroker && name.empty()) return describe_cluster_defaults(resource);
    if (type == ConfigResourceType::kBroker || type == ConfigResourceType::kBrokerLogger) {
      return check_node(catalog_, name).map([&] {
        return type == ConfigResourceType::kBroker ? describe_broker(resource) : describe_loggers(resource);
      });
    }
    if (name.empty()) return refuse(ErrorCode::kInvalidRequest, "the resource has no name");
    return type == ConfigResourceType::kGroup ? describe_group(resource) : Configs{};
  }

 private:
  Result<Configs> describe_topic(const AskedResource& resource) {
    const std::string& name = resource.resource_name;
    const auto topic = config::check_topic_name(name).and_then([&] { return catalog_.describe_topic(name); });
    if (!topic) return refusal_of(topic);
    Configs configs;
    for (const config::Setting& setting : config::topic_settings()) {
      if (!is_wanted(resource, setting.topic_key)) continue;
      configs.push_back(config_of(setting, setting.topic_key,
                                  config::describe_for_topic(setting, *layers_, topic->overrides)));
    }
    return configs;
  }

  // A key that has no effect is shown only where it is set.
  Configs describe_group(const AskedResource& resource) {
    const config::Properties overrides = catalog_.group_overrides(resource.resource_name);
    Configs configs;
    for (const config::Setting& setting : config::group_settings()) {
      if (setting.group_key.empty() || !is_wanted(resource, setting.group_key)) continue;
      config::Description described = config::describe_for_group(setting, *layers_, overrides);
      if (setting.store == nullptr && described.source() == config::Source::kDefault) continue;
      configs.push_back(config_of(setting, setting.group_key, std::move(described)));
    }
    return configs;
  }

  // Of the settings that are merely accepted, only those that were set have a value to show.
  Configs describe_broker(const AskedResource& resource) {
    Configs configs;
    for (const auto list : config::kAllSettings) {
      for (const config::Setting& setting : list()) {
        if (setting.key.empty() || !is_wanted(resource, setting.key)) continue;
        config::Description described = config::describe_for_broker(setting, *layers_);
        if (list == config::ignored_settings && !described.value) continue;
        configs.push_back(broker_config_of(setting, std::move(described)));
      }
    }
    for (const std::string_view key : unknown_keys()) {
      if (is_wanted(resource, key)) configs.push_back(unknown_config_of(key, true));
    }
    return configs;
  }

  // Only what clients have set for all brokers.
  Configs describe_cluster_defaults(const AskedResource& resource) {
    Configs configs;
    for (const auto& [key, value] : layers_->cluster) {
      if (!is_wanted(resource, key)) continue;
      const config::Setting* setting = config::find_broker_setting(key);
      configs.push_back(setting == nullptr
                            ? unknown_config_of(key, false)
                            : broker_config_of(*setting, {value, {{key, value, config::Source::kCluster}}}));
    }
    return configs;
  }

  static Configs describe_loggers(const AskedResource& resource) {
    if (!is_wanted(resource, kRootLogger)) return {};
    return {{.name = std::string{kRootLogger},
             .value = std::string{root_logger_level()},
             .config_source = ConfigSource::kBrokerLogger}};
  }

  const std::set<std::string_view>& unknown_keys() {
    if (unknown_keys_) return *unknown_keys_;
    std::set<std::string_view>& keys = unknown_keys_.emplace();
    for (const config::Properties* layer : {&layers_->node, &layers_->cluster}) {
      for (const auto& [key, value] : *layer) {
        if (config::find_broker_setting(key) == nullptr) keys.insert(key);
      }
    }
    return keys;
  }

  // As in Kafka, its value is withheld, since it may be a secret.
  Config unknown_config_of(std::string_view key, bool for_node) {
    Config entry{.name = std::string{key}, .read_only = true, .is_sensitive = true};
    if (for_node && layers_->node.contains(key)) {
      entry.synonyms.push_back({.name = entry.name, .source = ConfigSource::kDynamicBroker});
    }
    if (layers_->cluster.contains(key)) {
      entry.synonyms.push_back({.name = entry.name, .source = ConfigSource::kDynamicDefaultBroker});
    }
    entry.config_source = entry.synonyms.front().source;
    size_ += (sizeof entry + key.size()) * (1 + entry.synonyms.size());
    if (!request_.include_synonyms) entry.synonyms.clear();
    return entry;
  }

  Config broker_config_of(const config::Setting& setting, config::Description described) {
    Config entry = config_of(setting, setting.key, std::move(described));
    entry.read_only = !setting.live();
    return entry;
  }

  Config config_of(const config::Setting& setting, std::string_view key, config::Description described) {
    start_at_own_name(described, setting);
    Config entry{.name = std::string{key},
                 .value = std::move(described.value),
                 .is_default = described.source() == config::Source::kDefault,
                 .config_source = ConfigSource{raw(described.source())},
                 .config_type = protocol::ConfigType{raw(setting.type)}};
    size_ += sizeof entry + key.size() + (entry.value ? entry.value->size() : 0);
    if (request_.include_documentation) size_ += entry.documentation.emplace(setting.doc).size();
    if (!request_.include_synonyms) return entry;
    for (auto& [name, value, source] : described.synonyms) {
      size_ += sizeof(DescribeConfigsResponse::Synonym) + name.size() + value.size();
      entry.synonyms.push_back({std::string{name}, std::move(value), ConfigSource{raw(source)}});
    }
    return entry;
  }

  const catalog::Catalog& catalog_;
  const std::shared_ptr<const config::Layers> layers_;
  const DescribeConfigsRequest& request_;
  std::optional<std::set<std::string_view>> unknown_keys_;  // Those that clients have set on the broker.
  std::size_t size_ = 0;                                    // Of the configs described so far, in memory.
};

}  // namespace

void handle(Call& call, const DescribeConfigsRequest& request, Reply<DescribeConfigsResponse> reply) {
  const bool sensible = std::ranges::all_of(request.resources, is_known, &AskedResource::resource_type);
  Describer describer{call.services.catalog, request};
  DescribeConfigsResponse response;
  response.results.reserve(request.resources.size());
  for (const AskedResource& resource : request.resources) {
    Result<Configs> configs =
        sensible ? describer.describe(resource)
                 : refuse(ErrorCode::kInvalidRequest, "the request has an unknown resource type");
    DescribedResource entry{.error_message = "",
                            .resource_type = resource.resource_type,
                            .resource_name = resource.resource_name};
    if (configs) entry.configs = std::move(*configs);
    // The protocol promises no order, but some programs read entries by position. By name, they can.
    std::ranges::sort(entry.configs, {}, &Config::name);
    response.results.push_back(with_outcome(std::move(entry), configs));
  }
  reply_with_computed_configs(call, request, std::move(response), std::move(reply));
}

protocol::ListConfigResourcesResponse handle(Call& call,
                                             const protocol::ListConfigResourcesRequest& request) {
  const std::vector<ConfigResourceType>& types = request.resource_types;
  if (!std::ranges::all_of(types, is_known)) return {.error = ErrorCode::kUnsupportedVersion};
  protocol::ListConfigResourcesResponse response;
  if (call.version == 0) return response;

  using enum ConfigResourceType;
  const auto wants = [&](ConfigResourceType type) {
    return types.empty() || std::ranges::count(types, type) > 0;
  };
  const catalog::Catalog& catalog = call.services.catalog;
  auto& resources = response.config_resources;
  if (wants(kGroup)) {
    for (std::string& group : catalog.configured_groups()) resources.push_back({std::move(group), kGroup});
  }
  for (const ConfigResourceType type : {kBrokerLogger, kBroker}) {
    if (wants(type)) resources.push_back({std::to_string(catalog.broker_config()->node_id), type});
  }
  if (wants(kTopic)) {
    for (const partition::TopicPtr& topic : call.services.topics.all())
      resources.push_back({topic->name, kTopic});
  }
  return response;
}

}  // namespace daftar::broker
