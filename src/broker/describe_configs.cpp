#include <algorithm>

#include "admin_handlers.h"
#include "admin_rules.h"
#include "daftar/broker/services.h"
#include "daftar/config/resolve.h"
#include "daftar/config/text.h"
#include "daftar/config/topic_name.h"

namespace daftar::broker {
namespace {

using protocol::ConfigResourceType;
using protocol::ConfigSource;
using protocol::DescribeConfigsRequest;
using protocol::DescribeConfigsResponse;
using Asked = DescribeConfigsRequest::Resource;
using Config = DescribeConfigsResponse::Config;
using Entry = DescribeConfigsResponse::Resource;
using Configs = std::vector<Config>;

// A few bytes of request can ask for kilobytes of reply, any number of times.
constexpr std::size_t kLargestReply = 128 * kMiB;

bool is_known(ConfigResourceType type) {
  using enum ConfigResourceType;
  return type == kTopic || type == kBroker || type == kBrokerLogger || type == kClientMetrics ||
         type == kGroup;
}

bool is_wanted(const Asked& resource, std::string_view key) {
  const auto& keys = resource.configuration_keys;
  return !keys || keys->empty() || std::ranges::find(*keys, key) != keys->end();
}

// Kafka lists a key's synonyms from its own name on, and takes the source from that list. So a time that
// comes from a coarser key, such as log.retention.hours, has no synonyms and counts as a default.
void start_at_own_name(config::Description& described, const config::Setting& setting) {
  const auto is_fallback = [&](const config::Synonym& synonym) {
    return synonym.source != config::Source::kTopic && synonym.key != setting.key;
  };
  std::vector<config::Synonym>& synonyms = described.synonyms;
  const bool overridden = described.source() == config::Source::kTopic;
  const auto first = synonyms.begin() + (overridden ? 1 : 0);
  synonyms.erase(first, std::find_if_not(first, synonyms.end(), is_fallback));
}

// Describes the resources of one request.
class Describer {
 public:
  Describer(const catalog::Catalog& catalog, const DescribeConfigsRequest& request)
      : catalog_(catalog), settings_(catalog.static_settings()), request_(request) {}

  Result<Configs> describe(const Asked& resource) {
    if (size_ > kLargestReply) {
      return refuse(ErrorCode::kPolicyViolation, "the reply is over {} MiB; ask for less",
                    kLargestReply / kMiB);
    }
    const ConfigResourceType type = resource.resource_type;
    if (type == ConfigResourceType::kTopic) return describe_topic(resource);
    // With no name, it asks for what was changed for all brokers while they ran.
    if (type == ConfigResourceType::kBroker && resource.resource_name.empty()) return Configs{};
    if (type == ConfigResourceType::kBroker || type == ConfigResourceType::kBrokerLogger) {
      return check_node(resource.resource_name).map([&] {
        return type == ConfigResourceType::kBroker ? describe_broker(resource) : Configs{};
      });
    }
    if (resource.resource_name.empty()) return refuse(ErrorCode::kInvalidRequest, "the resource has no name");
    return Configs{};
  }

 private:
  Result<> check_node(std::string_view name) const {
    const std::int32_t node_id = catalog_.broker_config()->node_id;
    if (name == std::to_string(node_id)) return {};
    return refuse(ErrorCode::kInvalidRequest, "this is broker {}, not {}", node_id, config::quote(name));
  }

  Result<Configs> describe_topic(const Asked& resource) {
    const std::string& name = resource.resource_name;
    const auto topic = config::check_topic_name(name).and_then([&] { return catalog_.describe_topic(name); });
    if (!topic) return refusal_of(topic);
    Configs configs;
    for (const config::Setting& setting : config::topic_settings()) {
      if (!is_wanted(resource, setting.topic_key)) continue;
      configs.push_back(config_of(setting, setting.topic_key,
                                  config::describe_for_topic(setting, settings_, topic->overrides)));
    }
    return configs;
  }

  // Of the settings that are merely accepted, only those that were set have a value to show.
  Configs describe_broker(const Asked& resource) {
    Configs configs;
    const auto add = [&](const config::Setting& setting) {
      if (setting.key.empty() || !is_wanted(resource, setting.key)) return;
      configs.push_back(config_of(setting, setting.key, config::describe_for_broker(setting, settings_)));
      configs.back().read_only = true;
    };
    std::ranges::for_each(config::broker_settings(), add);
    std::ranges::for_each(config::topic_settings(), add);
    for (const config::Setting& setting : config::ignored_settings()) {
      if (is_wanted(resource, setting.key) && settings_.contains(setting.key)) add(setting);
    }
    return configs;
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
  const config::Properties& settings_;
  const DescribeConfigsRequest& request_;
  std::size_t size_ = 0;  // Of the configs described so far, in memory.
};

}  // namespace

DescribeConfigsResponse handle(Call& call, const DescribeConfigsRequest& request) {
  const bool sensible = std::ranges::all_of(request.resources, is_known, &Asked::resource_type);
  Describer describer{call.services.catalog, request};
  DescribeConfigsResponse response;
  response.results.reserve(request.resources.size());
  for (const Asked& resource : request.resources) {
    Result<Configs> configs =
        sensible ? describer.describe(resource)
                 : refuse(ErrorCode::kInvalidRequest, "the request has an unknown resource type");
    Entry entry{.error_message = "",
                .resource_type = resource.resource_type,
                .resource_name = resource.resource_name};
    if (configs) entry.configs = std::move(*configs);
    response.results.push_back(configs ? std::move(entry) : refused(entry, configs.error()));
  }
  return response;
}

}  // namespace daftar::broker
