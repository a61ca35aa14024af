#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daftar/client/cluster.h"
#include "daftar/protocol/alter_configs.h"

// Topics and configs. Each of these throws Refused if the broker does not do it.
namespace daftar::client {

using Config = protocol::DescribeConfigsResponse::Config;
using ConfigChange = protocol::IncrementalAlterConfigsRequest::Config;

struct NewTopic {
  std::string name;
  std::int32_t partitions = -1;  // -1 leaves it to the broker, here and below.
  std::int16_t replicas = -1;
  std::vector<ConfigChange> configs;
};

// These two return once the new partitions have leaders.
void create_topic(Cluster& cluster, const NewTopic& topic, bool dry_run = false);
void grow_topic(Cluster& cluster, const std::string& name, std::int32_t partitions);
void delete_topic(Cluster& cluster, const std::string& name);
// Has the broker create the topic with its defaults if it is missing, and if the broker does that.
void auto_create_topic(Cluster& cluster, const std::string& name);

// A topic or a group.
struct Resource {
  protocol::ConfigResourceType type;
  std::string name;
};
Resource topic_resource(std::string name);
Resource group_resource(std::string id);

// In the order of their names.
std::vector<Config> describe_configs(Cluster& cluster, const Resource& resource);
void alter_configs(Cluster& cluster, const Resource& resource, const std::vector<ConfigChange>& changes,
                   bool dry_run = false);

// One value, of any length: Daftar's longer ones travel in pieces. Nothing if the broker has no such config.
std::optional<std::string> read_config(Cluster& cluster, const Resource& resource, std::string_view key);
void write_config(Cluster& cluster, const Resource& resource, std::string_view key, std::string_view value);

}  // namespace daftar::client
