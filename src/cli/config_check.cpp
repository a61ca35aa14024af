#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "commands.h"
#include "daftar/net/tls.h"
#include "json.h"

namespace daftar::cli {
namespace {

std::string_view kind_of(const config::Tls& tls) { return tls.client_ca.empty() ? "TLS" : "mutual TLS"; }

std::vector<std::string_view> names_of(const std::vector<Mechanism>& mechanisms) {
  std::vector<std::string_view> names(mechanisms.size());
  std::ranges::transform(mechanisms, names.begin(), [](Mechanism each) { return name_of(each); });
  return names;
}

// A line for each user, rule and quota, under its kind.
std::map<std::string, std::vector<std::string>> lines_of(const config::Security& security) {
  std::map<std::string, std::vector<std::string>> lines{{"user", {}}, {"acl", {}}, {"quota", {}}};
  for (const config::DeclaredUser& user : security.users) lines["user"].push_back(user.name);
  for (const acl::Rule& rule : security.acls) lines["acl"].push_back(to_string(rule));
  for (const auto& [entity, values] : security.quotas) {
    for (const auto& [key, value] : values)
      lines["quota"].push_back(fmt::format("{}: {}={}", to_string(entity), key, value));
  }
  return lines;
}

Json json_of(const std::vector<config::Note>& notes) {
  Json list = Json::array();
  for (const auto& [place, message] : notes) {
    list.push_back({{"source", place.source},
                    {"line", place.line > 0 ? Json(place.line) : Json()},
                    {"message", message}});
  }
  return list;
}

Json json_of(const config::ServerConfig& config) {
  Json listeners = Json::array();
  for (const auto& [name, bind, advertise, tls, sasl] : config.listeners) {
    listeners.push_back({{"name", name},
                         {"bind", to_string(bind)},
                         {"advertise", advertise ? Json(to_string(*advertise)) : Json()},
                         {"tls", tls ? Json(kind_of(*tls)) : Json()},
                         {"sasl", names_of(sasl)}});
  }
  Json topics = Json::array();
  for (const auto& [name, partitions, overrides] : config.topics) {
    topics.push_back(
        {{"name", name}, {"partitions", partitions ? Json(*partitions) : Json()}, {"config", overrides}});
  }
  Json groups = Json::array();
  for (const auto& [name, overrides] : config.groups)
    groups.push_back({{"name", name}, {"config", overrides}});
  Json routes = Json::array();
  for (const auto& [name, from, to, key, headers] : config.routes) {
    routes.push_back({{"name", name},
                      {"from", from},
                      {"to", to},
                      {"key", key ? Json(*key) : Json()},
                      {"headers", headers}});
  }
  auto security = lines_of(config.security);
  return {{"data_dir", config.data_dir},
          {"listeners", listeners},
          {"http", config.http.bind ? Json(to_string(*config.http.bind)) : Json()},
          {"settings", config.settings},
          {"topics", topics},
          {"groups", groups},
          {"routes", routes},
          {"users", security["user"]},
          {"acls", security["acl"]},
          {"quotas", security["quota"]}};
}

void print_json(std::ostream& out, const config::Loaded& loaded) {
  const bool valid = loaded.errors.empty();
  out << dump({{"valid", valid},
               {"errors", json_of(loaded.errors)},
               {"warnings", json_of(loaded.warnings)},
               {"config", valid ? json_of(loaded.config) : Json()}});
}

void print_queues(std::ostream& out, const config::ServerConfig& config) {
  for (const auto& [name, overrides] : config.groups) {
    out << "group     " << name;
    for (const auto& [key, value] : overrides) out << ' ' << key << '=' << value;
    out << '\n';
  }
  for (const auto& [name, from, to, key, headers] : config.routes) {
    out << "route     " << name << " from " << from << " to " << to;
    if (key) out << fmt::format(", key {:?}", *key);
    for (const auto& [header, pattern] : headers) out << fmt::format(", header {} {:?}", header, pattern);
    out << '\n';
  }
}

void print_summary(std::ostream& out, const config::ServerConfig& config) {
  out << "data_dir  " << config.data_dir << '\n';
  for (const auto& [name, bind, advertise, tls, sasl] : config.listeners) {
    out << "listener  " << name << " on " << to_string(bind);
    out << (advertise ? ", advertised as " + to_string(*advertise) : "");
    if (tls) out << ", " << kind_of(*tls);
    for (const std::string_view mechanism : names_of(sasl)) out << ", " << mechanism;
    out << '\n';
  }
  out << "http      " << (config.http.bind ? "on " + to_string(*config.http.bind) : "off");
  out << (config.http.tls ? fmt::format(", {}\n", kind_of(*config.http.tls)) : "\n");
  for (const auto& [key, value] : config.settings) out << "setting   " << key << '=' << value << '\n';
  for (const auto& [name, partitions, overrides] : config.topics) {
    out << "topic     " << name;
    if (partitions) out << " partitions=" << *partitions;
    for (const auto& [key, value] : overrides) out << ' ' << key << '=' << value;
    out << '\n';
  }
  print_queues(out, config);
  for (const auto& [kind, lines] : lines_of(config.security)) {
    for (const std::string& line : lines) out << fmt::format("{:10}{}\n", kind, line);
  }
}

// Files that are missing have been reported already.
void check_certificates(config::Loaded& loaded, const std::string& file) {
  std::vector<std::optional<config::Tls>> all{loaded.config.http.tls};
  for (const config::Listener& listener : loaded.config.listeners) all.push_back(listener.tls);
  const auto readable = [](const std::string& path) { return path.empty() || std::ifstream{path}.good(); };
  for (const std::optional<config::Tls>& tls : all) {
    try {
      if (tls && readable(tls->cert) && readable(tls->key) && readable(tls->client_ca))
        std::ignore = net::TlsContext{*tls};
    } catch (const std::runtime_error& error) {
      loaded.errors.push_back({{file}, error.what()});
    }
  }
}

void print_notes(std::ostream& out, std::string_view kind, const std::vector<config::Note>& notes) {
  for (const auto& [place, message] : notes)
    out << to_string(place) << ": " << kind << ": " << message << '\n';
}

}  // namespace

int check_config(const Invocation& invocation, const config::Sources& sources, bool json) {
  config::Loaded loaded = config::load(sources);
  if (loaded.errors.empty()) check_certificates(loaded, sources.file.value_or(""));
  if (json) {
    print_json(invocation.out, loaded);
  } else {
    print_notes(invocation.err, "warning", loaded.warnings);
    print_notes(invocation.err, "error", loaded.errors);
    if (loaded.errors.empty()) {
      print_summary(invocation.out, loaded.config);
      invocation.out << "The configuration is valid.\n";
    }
  }
  return loaded.errors.empty() ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace daftar::cli
