#include "extensions.h"

#include "context.h"
#include "daftar/client/admin.h"
#include "daftar/config/text.h"
#include "json.h"

namespace daftar::cli {
namespace {

using client::group_resource;

[[noreturn]] void throw_not_daftar() {
  throw Failure("only Daftar can do that, and this broker is of another kind");
}

std::optional<std::string> read_if_allowed(client::Cluster& cluster, const std::string& group,
                                           std::string_view key) {
  // A Kafka without group configs hangs up on them. They came with this request.
  if (!cluster.any().serves(protocol::ApiKey::kConsumerGroupHeartbeat)) return std::nullopt;
  try {
    return read_config(cluster, group_resource(group), key);
  } catch (const client::Refused&) {
    return std::nullopt;
  }
}

auto decode(const std::string& text, const auto& read) {
  try {
    return read(Json::parse(text));
  } catch (const Json::exception& error) {
    throw Failure(
        fmt::format("the broker's report cannot be read; is it of another version? {}", error.what()));
  }
}

std::optional<Millis> millis_of(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional{Millis{json.get<std::int64_t>()}};
}

client::TopicPartition partition_of(const Json& json) { return {json.at("topic"), json.at("partition")}; }

Lag lag_of(const Json& json) {
  return {json.at("records"), millis_of(json.at("behind_ms")), millis_of(json.at("until_retention_ms")),
          json.at("lost")};
}

}  // namespace

bool has_extensions(client::Cluster& cluster, const std::string& group) {
  return cluster.any().serves(protocol::ApiKey::kConsumerGroupHeartbeat) &&
         read_config(cluster, group_resource(group), "daftar.paused");
}

void set_extension(client::Cluster& cluster, const std::string& group, std::string_view key,
                   std::string_view value) {
  try {
    write_config(cluster, group_resource(group), key, value);
  } catch (const client::Refused& refused) {
    const bool not_understood =
        refused.code == ErrorCode::kInvalidConfig || refused.code == ErrorCode::kInvalidRequest;
    if (not_understood && !has_extensions(cluster, group)) throw_not_daftar();
    throw;
  }
}

void seek_live(client::Cluster& cluster, const std::string& group, const client::Offsets& offsets) {
  nlohmann::json places = nlohmann::json::object();
  for (const auto& [partition, offset] : offsets)
    places[partition.topic][std::to_string(partition.index)] = raw(offset);
  set_extension(cluster, group, "daftar.seek", places.dump());
}

std::optional<bool> read_flag(client::Cluster& cluster, const std::string& group, std::string_view key) {
  const std::optional<std::string> text = read_if_allowed(cluster, group, key);
  return text ? std::optional{*text == "true"} : std::nullopt;
}

std::optional<GroupLag> read_lag(client::Cluster& cluster, const std::string& group) {
  const std::optional<std::string> text = read_if_allowed(cluster, group, "daftar.lag");
  if (!text) return std::nullopt;
  return decode(*text, [](const Json& json) {
    GroupLag lag{lag_of(json)};
    for (const Json& each : json.at("partitions")) lag.partitions[partition_of(each)] = lag_of(each);
    return lag;
  });
}

QueueStatus read_queue_status(client::Cluster& cluster, const std::string& name) {
  if (!has_extensions(cluster, name)) throw_not_daftar();
  const std::string text = read_config(cluster, group_resource(name), "daftar.queue.status").value_or("");
  if (text.empty() || text == "null") {
    if (read_flag(cluster, name, "daftar.queue") == true) return {};
    throw Failure(fmt::format("there is no queue or route {}. `daftar group list` shows the share groups",
                              config::quote(name)));
  }
  return decode(text, [](const Json& json) {
    QueueStatus status{.workers = json.at("workers"),
                       .dead = json.at("dead"),
                       .dead_letter_topic = json.at("dead_letter_topic")};
    for (const Json& each : json.at("partitions")) {
      status.partitions.push_back({partition_of(each), Offset{each.at("start").get<std::int64_t>()},
                                   each.at("ready"), each.at("in_flight"), each.at("waiting"),
                                   millis_of(each.at("oldest_ms")), each.at("lost")});
    }
    return status;
  });
}

}  // namespace daftar::cli
