#include "draft.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "daftar/config/resolve.h"
#include "daftar/config/text.h"
#include "daftar/config/topic_name.h"

namespace daftar::config {
namespace {

constexpr std::size_t kMostErrors = 20;

bool is_wildcard(const Endpoint& endpoint) { return endpoint.host == "0.0.0.0" || endpoint.host == "::"; }

bool is_plain_word(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  });
}

}  // namespace

std::string variable_spelling(std::string_view name) {
  std::string spelling;
  for (const unsigned char letter : name) {
    spelling += std::isalnum(letter) != 0 ? static_cast<char>(std::toupper(letter)) : '_';
  }
  return spelling;
}

void Draft::error(const Place& place, std::string message) {
  loaded_.errors.push_back({place, std::move(message)});
  if (loaded_.errors.size() == kMostErrors) throw Abandoned{};
}

void Draft::warn(const Place& place, std::string message) {
  loaded_.warnings.push_back({place, std::move(message)});
}

void Draft::set(const Place& place, std::string_view key, std::string_view text) {
  Result<std::string> value = check_broker_value(key, text);
  if (!accept(place, value)) return;
  if (const auto first = given_.find(key); first != given_.end() && first->second.strength == strength_) {
    return error(place, fmt::format("{} is already set by {}", key, to_string(first->second.place)));
  }
  if (!has_effect(*find_broker_setting(key))) warn(place, fmt::format("{} has no effect here", key));
  given_[std::string{key}] = {std::move(*value), place, strength_};
}

void Draft::set_data_dir(const Place& place, std::string_view path, const std::string& base) {
  if (trim(path).empty() || std::ranges::any_of(path, [](unsigned char letter) { return letter < ' '; })) {
    return error(place, fmt::format("the data directory cannot be {}", quote(path)));
  }
  if (path.starts_with('~') || path.starts_with('$') || path.find("${") != std::string_view::npos) {
    return error(place, fmt::format("~ and variables are not expanded; write {} out in full", quote(path)));
  }
  loaded_.config.data_dir = std::filesystem::path{base} / path;
}

void Draft::add_listener(const Place& place, Listener listener) {
  if (!is_plain_word(listener.name)) {
    error(place, fmt::format("the listener name {} may hold only letters, digits, '_' and '-'",
                             quote(listener.name)));
  }
  listeners_.push_back({std::move(listener), place});
}

void Draft::listen_only_on(const Place& place, std::string_view address) {
  Listener only{.name = ServerConfig{}.listeners.front().name};
  for (const auto& [listener, where] : listeners_) {
    if (only.tls || !only.sasl.empty()) break;
    only.tls = listener.tls;
    only.sasl = listener.sasl;
  }
  listeners_ = {{std::move(only), place}};
  set_bind(place, 0, address);
}

std::vector<std::string> Draft::listener_names() const {
  std::vector<std::string> names;
  names.reserve(listeners_.size());
  for (const auto& [listener, place] : listeners_) names.push_back(listener.name);
  return names;
}

void Draft::set_bind(const Place& place, std::size_t listener, std::string_view text) {
  const Result<Endpoint> endpoint = parse_endpoint(text);
  if (accept(place, endpoint)) listeners_.at(listener).part.bind = *endpoint;
}

void Draft::set_advertise(const Place& place, std::size_t listener, std::string_view text) {
  const Result<Endpoint> endpoint = parse_endpoint(text);
  if (!accept(place, endpoint)) return;
  if (is_wildcard(*endpoint) || endpoint->port == 0) {
    return error(place, fmt::format("no client can connect to {}; advertise an address that they can reach, "
                                    "or none, so that each is told the one that it used",
                                    to_string(*endpoint)));
  }
  listeners_.at(listener).part.advertise = *endpoint;
}

void Draft::declare(const Place& place, DeclaredTopic topic) {
  if (!accept(place, check_topic_name(topic.name))) return;
  if (is_reserved_topic(topic.name)) {
    return error(place, fmt::format("the topic {} belongs to the broker and cannot be declared", topic.name));
  }
  topics_.push_back({std::move(topic), place});
}

void Draft::finish() {
  finish_security();
  finish_settings();
  finish_listeners();
  finish_topics();
  finish_groups();
  finish_routes();
}

void Draft::finish_settings() {
  drop_overruled();
  ServerConfig& config = loaded_.config;
  for (const auto& [key, given] : given_) config.settings.emplace(key, given.value);
  config.broker = resolve_broker(config.settings);
  // Tools read either name, so both must show the id in force.
  if (given_.contains("node.id") || given_.contains("broker.id")) {
    config.settings["node.id"] = config.settings["broker.id"] = std::to_string(config.broker.node_id);
  }

  const std::optional<Conflict> conflict = find_conflict(config.broker);
  if (!conflict) return;
  // The defaults agree with each other, so one of the keys was given.
  const auto blamed = std::ranges::find_if(conflict->keys, [&](auto key) { return given_.contains(key); });
  error(given_.find(*blamed)->second.place, conflict->message);
}

// Kafka prefers the finer of two synonyms, but here only if its source is no weaker: `--set
// log.retention.hours=1` must beat a `log.retention.ms` in the file.
void Draft::drop_overruled() {
  std::vector<std::string> overruled;
  for (const auto& [key, given] : given_) {
    const Setting* link = find_broker_setting(key);
    while ((link = find_broker_setting(link->fallback)) != nullptr) {
      const auto coarser = given_.find(link->key);
      if (coarser == given_.end()) continue;
      if (coarser->second.strength > given.strength) overruled.push_back(key);
      if (coarser->second.strength == given.strength) {
        warn(coarser->second.place, fmt::format("{} has no effect, because {} is set", link->key, key));
      }
    }
  }
  for (const std::string& key : overruled) given_.erase(key);
}

void Draft::finish_listeners() {
  std::map<std::string, std::string> by_name;
  std::map<std::string, std::string> by_address;
  loaded_.config.listeners.clear();
  for (const auto& [listener, place] : listeners_) {
    if (const auto [first, fresh] = by_name.emplace(variable_spelling(listener.name), listener.name);
        !fresh) {
      error(place, fmt::format("another listener is already named {}", quote(first->second)));
    }
    const auto [first, fresh] = by_address.emplace(to_string(listener.bind), listener.name);
    if (!fresh && listener.bind.port != 0) {
      error(place, fmt::format("the listener {} already binds {}", quote(first->second), first->first));
    }
    loaded_.config.listeners.push_back(listener);
  }
}

void Draft::finish_topics() {
  const BrokerConfig& broker = loaded_.config.broker;
  std::map<std::string, std::string> names;
  std::int64_t total = 0;
  for (auto& [topic, place] : topics_) {
    if (const auto [first, fresh] = names.emplace(collision_key(topic.name), topic.name); !fresh) {
      error(place, fmt::format("{} and {} differ only in '.' and '_'", topic.name, first->second));
    }
    const std::int32_t partitions = topic.partitions.value_or(broker.num_partitions);
    accept(place, check_partition_count(topic.name, partitions));
    accept(place, check_overrides(broker, topic.config));
    total += partitions;
    if (total > broker.max_partitions) {
      return error(place,
                   fmt::format("with {}, the declared topics have {} partitions; daftar.max.partitions is {}",
                               topic.name, total, broker.max_partitions));
    }
    loaded_.config.topics.push_back(std::move(topic));
  }
}

}  // namespace daftar::config
