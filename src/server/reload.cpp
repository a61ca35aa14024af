#include "reload.h"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "daftar/base/log.h"
#include "daftar/config/resolve.h"
#include "daftar/config/settings.h"
#include "daftar/config/text.h"

namespace daftar::server {
namespace {

using config::Properties;
using config::ServerConfig;

std::optional<std::string> value_of(const Properties& settings, const std::string& key) {
  const auto found = settings.find(key);
  return found == settings.end() ? std::nullopt : std::optional{found->second};
}

std::set<std::string> changed_keys(const Properties& before, const Properties& after) {
  std::set<std::string> keys;
  for (const Properties* side : {&before, &after}) {
    for (const auto& [key, value] : *side) {
      if (value_of(before, key) != value_of(after, key)) keys.insert(key);
    }
  }
  return keys;
}

// Certificates may change, but not whether there is TLS.
bool same_socket(const config::Listener& a, const config::Listener& b) {
  return a.name == b.name && a.bind == b.bind && a.advertise == b.advertise && a.sasl == b.sasl &&
         a.tls.has_value() == b.tls.has_value();
}

bool same_socket(const config::Http& a, config::Http b) {
  if (a.tls && b.tls) b.tls = a.tls;
  return a == b;
}

// Puts back all that only a restart can change, and names it.
std::vector<std::string> keep_what_needs_restart(const ServerConfig& running, ServerConfig& next) {
  std::vector<std::string> kept;
  const auto keep = [&](auto ServerConfig::* member, std::string name) {
    next.*member = running.*member;
    kept.push_back(std::move(name));
  };
  if (next.data_dir != running.data_dir) keep(&ServerConfig::data_dir, "data_dir");
  if (!std::ranges::equal(running.listeners, next.listeners,
                          [](auto& a, auto& b) { return same_socket(a, b); }))
    keep(&ServerConfig::listeners, "listeners");
  if (!same_socket(running.http, next.http)) keep(&ServerConfig::http, "http");

  for (const std::string& key : changed_keys(running.settings, next.settings)) {
    const config::Setting* const setting = config::find_broker_setting(key);
    if (setting == nullptr || setting->change != config::Change::kAtStartOnly) continue;
    next.settings.erase(key);
    if (const auto old = value_of(running.settings, key)) next.settings.emplace(key, *old);
    kept.push_back(key);
  }
  next.broker = config::resolve_broker(next.settings);
  return kept;
}

// A value that has no effect is not shown, since it may be another broker's secret.
void log_settings(const Properties& before, const Properties& after) {
  const auto shown = [](const std::optional<std::string>& value) {
    return value ? config::quote(*value) : "its default";
  };
  for (const std::string& key : changed_keys(before, after)) {
    const config::Setting* const setting = config::find_broker_setting(key);
    if (setting == nullptr || !config::has_effect(*setting)) continue;
    logging::info("{} changed from {} to {}", key, shown(value_of(before, key)), shown(value_of(after, key)));
  }
}

template <class Declared>
void log_undeclared(std::string_view kind, const std::vector<Declared>& before,
                    const std::vector<Declared>& after) {
  std::set<std::string_view> names;
  for (const Declared& each : after) names.insert(each.name);
  for (const Declared& each : before) {
    if (!names.contains(each.name))
      logging::info("{} {} is no longer declared, and stays as it is", kind, config::quote(each.name));
  }
}

// A level that a client has set stays until the file's own changes.
void follow_logging(const config::BrokerConfig& before, const config::BrokerConfig& after) {
  if (after.log_level != before.log_level) logging::set_level(after.log_level);
  logging::set_format(after.log_format);
}

}  // namespace

std::optional<std::vector<Task>> Reloader::check(const ServerConfig& next) const {
  std::vector<Task> steps;
  try {
    for (const Part& part : parts_) steps.push_back(part(running_, next));
  } catch (const std::runtime_error& error) {
    logging::error("{}", error.what());
    return std::nullopt;
  }
  return steps;
}

bool Reloader::reload() {
  if (!sources_.file) {
    logging::warn("there is nothing to reload: the broker was started without --config");
    return false;
  }
  config::Loaded loaded = config::load(sources_);
  for (const config::Note& warning : loaded.warnings) logging::warn("{}", to_string(warning));
  for (const config::Note& error : loaded.errors) logging::error("{}", to_string(error));
  ServerConfig& next = loaded.config;
  std::vector<std::string> kept;
  std::optional<std::vector<Task>> steps;
  if (loaded.errors.empty()) {
    kept = keep_what_needs_restart(running_, next);
    steps = check(next);
  }
  if (!steps) {
    logging::error("{} was not reloaded, and nothing has changed", *sources_.file);
    return false;
  }

  follow_logging(running_.broker, next.broker);
  log_settings(running_.settings, next.settings);
  for (const Task& step : *steps) step();
  log_undeclared("topic", running_.topics, next.topics);
  log_undeclared("group", running_.groups, next.groups);
  for (const std::string& name : kept) logging::warn("the change to {} needs a restart", name);
  running_ = std::move(next);
  return true;
}

}  // namespace daftar::server
