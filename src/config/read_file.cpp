#include <algorithm>
#include <filesystem>
#include <functional>

#include "daftar/config/settings.h"
#include "daftar/config/text.h"
#include "numbers.h"
#include "read_security.h"

namespace daftar::config {
namespace {

constexpr std::size_t kMostListeners = 64;

using Kind = YamlNode::Kind;

// Hands a file's tree to the draft.
class FileReader : SectionReader {
 public:
  using SectionReader::SectionReader;

  void read(const YamlNode& root) {
    if (!is_map(root, "the file must be a map, as in `settings: {num.partitions: 3}`")) return;
    for (const YamlNode& entry : root.children) read_section(entry);
  }

 private:
  using Visit = std::function<void(const Place& place, const std::string& key, const std::string& text)>;

  void read_section(const YamlNode& entry) {
    const std::string& key = entry.key;
    if (key == "data_dir") return read_data_dir(entry);
    if (key == "listeners") return read_listeners(entry);
    if (key == "http") return read_http(entry);
    if (key == "settings") return read_settings(entry);
    if (key == "topics") return read_topics(entry);
    if (key == "groups") return read_groups(entry);
    if (key == "routes") return read_routes(entry);
    if (key == "users") return security_.read_users(entry);
    if (key == "acls") return read_acls(*this, entry);
    if (key == "quotas") return security_.read_quotas(entry);
    if (key == "tls" || key == "sasl") {
      return draft_.error(at(entry), fmt::format("{} belongs under one of the `listeners`", key));
    }
    if (find_broker_setting(key) != nullptr) {
      return draft_.error(at(entry), fmt::format("{} belongs under `settings`", key));
    }
    unknown(entry, {"data_dir", "listeners", "http", "settings", "topics", "groups", "routes", "users",
                    "acls", "quotas"});
  }

  void read_data_dir(const YamlNode& node) {
    if (is_scalar(node)) draft_.set_data_dir(at(node), node.text, std::filesystem::path{path_}.parent_path());
  }

  void read_http(const YamlNode& node) {
    if (node.kind == Kind::kScalar) return draft_.set_http(at(node), node.text);
    if (!is_map(node, "http must be `off`, or a map with `bind`")) return;
    for (const YamlNode& entry : node.children) {
      if (entry.key == "bind") {
        if (is_scalar(entry)) draft_.set_http(at(entry), entry.text);
      } else if (entry.key == "public_metrics") {
        if (is_scalar(entry)) draft_.set_public_metrics(at(entry), entry.text);
      } else if (entry.key == "tls") {
        draft_.set_http_tls(security_.read_tls(entry));
      } else if (entry.key != "allowed_hosts") {
        unknown(entry, {"bind", "allowed_hosts", "public_metrics", "tls"});
      } else if (const std::optional<std::string> names = value_of(entry)) {
        draft_.set_http_hosts(at(entry), *names);
      } else {
        draft_.error(at(entry), "allowed_hosts must be a list of names, as in `[events.example.com]`");
      }
    }
  }

  void read_listeners(const YamlNode& node) {
    if (node.kind != Kind::kList || node.children.empty() || node.children.size() > kMostListeners) {
      return draft_.error(at(node), fmt::format("listeners must be a list of 1 to {} entries, as in "
                                                "`- {{name: lab, bind: \"127.0.0.1:9092\"}}`",
                                                kMostListeners));
    }
    draft_.clear_listeners();
    for (const YamlNode& listener : node.children) {
      if (is_map(listener, "a listener must be a map with `name` and `bind`")) read_listener(listener);
    }
  }

  void read_listener(const YamlNode& node) {
    const auto find = [&](std::string_view key) -> const YamlNode* {
      const auto found = std::ranges::find(node.children, key, &YamlNode::key);
      return found != node.children.end() && is_scalar(*found) ? &*found : nullptr;
    };
    Listener listener;
    for (const YamlNode& entry : node.children) {
      if (entry.key == "tls") {
        listener.tls = security_.read_tls(entry);
      } else if (entry.key == "sasl") {
        listener.sasl = security_.read_sasl(entry);
      } else if (entry.key != "name" && entry.key != "bind" && entry.key != "advertise") {
        unknown(entry, {"name", "bind", "advertise", "tls", "sasl"});
      }
    }
    const YamlNode* name = find("name");
    const YamlNode* bind = find("bind");
    if (name == nullptr || bind == nullptr)
      return draft_.error(at(node), "a listener needs a name and a bind");
    const std::size_t index = draft_.listener_names().size();
    listener.name = name->text;
    draft_.add_listener(at(*name), std::move(listener));
    draft_.set_bind(at(*bind), index, bind->text);
    if (const YamlNode* advertise = find("advertise"))
      draft_.set_advertise(at(*advertise), index, advertise->text);
  }

  // Nested maps join their keys with dots, and a list joins its items with commas.
  void flatten(const YamlNode& map, const std::string& prefix, const Visit& visit) {
    for (const YamlNode& entry : map.children) {
      const std::string key = prefix + entry.key;
      if (entry.kind == Kind::kMap && !entry.children.empty()) {
        flatten(entry, key + '.', visit);
      } else if (const std::optional<std::string> text = value_of(entry)) {
        visit(at(entry), key, *text);
      } else {
        draft_.error(at(entry), fmt::format("{} needs a value", quote(key)));
      }
    }
  }

  static std::optional<std::string> value_of(const YamlNode& node) {
    if (node.kind == Kind::kScalar) return node.text;
    if (node.kind != Kind::kList) return std::nullopt;
    std::string joined;
    for (const YamlNode& item : node.children) {
      if (item.kind != Kind::kScalar) return std::nullopt;
      if (&item != &node.children.front()) joined += ',';
      joined += item.text;
    }
    return joined;
  }

  void read_settings(const YamlNode& node) {
    if (!is_map(node, "settings must be a map, with lines such as `num.partitions: 3`")) return;
    flatten(node, "", [&](const Place& place, const std::string& key, const std::string& text) {
      draft_.set(place, key, text);
    });
  }

  void read_topics(const YamlNode& node) {
    if (!is_map(node, "topics must be a map from names, as in `orders: {partitions: 3}`")) return;
    for (const YamlNode& topic : node.children) {
      if (is_map(topic, "a topic must be a map, as in `orders: {partitions: 3}`")) read_topic(topic);
    }
  }

  void read_topic(const YamlNode& node) {
    DeclaredTopic topic{.name = node.key};
    for (const YamlNode& entry : node.children) {
      if (entry.key == "partitions") {
        read_partitions(entry, topic);
      } else if (entry.key == "config") {
        read_topic_config(entry, topic);
      } else if (find_topic_setting(entry.key) != nullptr) {
        draft_.error(at(entry), fmt::format("{} belongs under the topic's `config`", entry.key));
      } else {
        unknown(entry, {"partitions", "config"});
      }
    }
    draft_.declare(at(node), std::move(topic));
  }

  void read_partitions(const YamlNode& node, DeclaredTopic& topic) {
    if (!is_scalar(node)) return;
    const auto count = parse_number<std::int32_t>(trim(node.text));
    if (count && *count > 0) {
      topic.partitions = count;
    } else {
      draft_.error(at(node), fmt::format("partitions cannot be {}: it must be a whole number from 1 to {}",
                                         quote(node.text), INT32_MAX));
    }
  }

  void read_topic_config(const YamlNode& node, DeclaredTopic& topic) {
    if (!is_map(node, "config must be a map, with lines such as `retention.ms: 7d`")) return;
    topic.config = read_overrides(node, "topic", check_topic_value, find_topic_setting);
  }

  Properties read_overrides(const YamlNode& map, std::string_view owner, decltype(check_topic_value) check,
                            FindSetting find) {
    Properties overrides;
    flatten(map, "", [&](const Place& place, const std::string& key, const std::string& text) {
      Result<std::string> value = check(key, text, Syntax::kHuman);
      if (!draft_.accept(place, value)) return;
      if (!overrides.emplace(key, std::move(*value)).second) {
        return draft_.error(place, fmt::format("{} is already set for this {}", key, owner));
      }
      if (!has_effect(*find(key))) draft_.warn(place, fmt::format("{} has no effect here", key));
    });
    return overrides;
  }

  void read_groups(const YamlNode& node) {
    if (!is_map(node, "groups must be a map from names, as in `invoices: {daftar.retry.backoff.ms: 2s}`"))
      return;
    for (const YamlNode& group : node.children) {
      if (!is_map(group, "a group must be a map of its configs, as in `invoices: {daftar.prefetch: 10}`"))
        continue;
      draft_.declare(at(group), DeclaredGroup{group.key, read_overrides(group, "group", check_group_value,
                                                                        find_group_setting)});
    }
  }

  void read_routes(const YamlNode& node) {
    if (node.kind != Kind::kList && node.kind != Kind::kNull) {
      return draft_.error(at(node),
                          "routes must be a list, with entries such as `- {from: orders, to: email}`");
    }
    for (const YamlNode& route : node.children) {
      if (is_map(route, "a route must be a map, as in `- {from: orders, to: email}`")) read_route(route);
    }
  }

  void read_route(const YamlNode& node) {
    Route route;
    for (const YamlNode& entry : node.children) {
      if (entry.key == "headers") {
        if (!is_map(entry, "headers must be a map from names to patterns, as in `{type: invoice}`")) continue;
        for (const YamlNode& header : entry.children) {
          if (is_pattern(header)) route.headers.emplace(header.key, header.text);
        }
      } else if (entry.key == "key") {
        if (is_pattern(entry)) route.key = entry.text;
      } else if (entry.key != "name" && entry.key != "from" && entry.key != "to") {
        unknown(entry, {"name", "from", "to", "key", "headers"});
      } else if (is_scalar(entry)) {
        (entry.key == "name" ? route.name : entry.key == "from" ? route.from : route.to) = entry.text;
      }
    }
    draft_.declare(at(node), std::move(route));
  }

  // YAML takes a bare `#` for a comment, which leaves the key with no value.
  bool is_pattern(const YamlNode& node) {
    if (node.kind != Kind::kNull) return is_scalar(node);
    draft_.error(at(node),
                 fmt::format("{} has no pattern; one that begins with # needs quotes", quote(node.key)));
    return false;
  }

  SecurityReader security_{*this};
};

}  // namespace

void read_file(Draft& draft, const std::string& path) {
  const Result<std::string> text = read_text(path);
  if (!draft.accept({path}, text)) return;
  try {
    FileReader{draft, path}.read(parse_yaml(*text));
  } catch (const YamlError& error) {
    draft.error({path, error.line}, error.what());
  }
}

}  // namespace daftar::config
