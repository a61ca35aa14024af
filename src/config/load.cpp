#include "daftar/config/load.h"

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "daftar/config/client_variables.h"
#include "daftar/config/settings.h"
#include "daftar/config/text.h"
#include "draft.h"

namespace daftar::config {
namespace {

constexpr std::string_view kPrefix = "DAFTAR_";
constexpr std::string_view kDataDirVariable = "DAFTAR_DATA_DIR";
constexpr std::string_view kListenVariable = "DAFTAR_LISTEN";
constexpr std::string_view kHttpVariable = "DAFTAR_HTTP";
constexpr std::string_view kHostsVariable = "DAFTAR_HTTP_ALLOWED_HOSTS";

// Ours, by name. An empty one counts as not set, which is what `${NAME:-}` in a compose file means.
Properties our_variables(const std::vector<std::string>& environment) {
  Properties variables;
  for (const std::string& entry : environment) {
    const std::size_t equals = entry.find('=');
    if (!entry.starts_with(kPrefix) || equals == std::string::npos || equals + 1 == entry.size()) continue;
    variables.emplace(entry.substr(0, equals), entry.substr(equals + 1));
  }
  return variables;
}

std::optional<std::string> take(Properties& variables, std::string_view name) {
  auto node = variables.extract(std::string{name});
  return node ? std::optional{std::move(node.mapped())} : std::nullopt;
}

// The key that a variable spells. Our own keys need not say `daftar` twice.
std::string key_of(std::string_view variable) {
  std::string key;
  for (const unsigned char letter : variable)
    key += letter == '_' ? '.' : static_cast<char>(std::tolower(letter));
  return find_broker_setting(key) != nullptr ? key : key.substr(kPrefix.size());
}

// Kubernetes describes each service to every pod; one named `daftar` or `daftar-*` lands among our variables.
bool is_service_link(std::string_view name) {
  return name.ends_with("_PORT") || name.ends_with("_SERVICE_HOST") ||
         name.find("_PORT_") != std::string::npos;
}

std::string nearest_variable(std::string_view name, std::vector<std::string> known) {
  for (const auto list : kAllSettings) {
    for (const Setting& setting : list()) {
      const std::string spelling = variable_spelling(setting.key);
      if (!spelling.empty())
        known.push_back(spelling.starts_with(kPrefix) ? spelling : std::string{kPrefix} + spelling);
    }
  }
  std::vector<std::string_view> names{kDataDirVariable, kListenVariable, kHttpVariable, kHostsVariable,
                                      kBrokersVariable};
  names.insert(names.end(), known.begin(), known.end());
  return std::string{nearest(name, names)};
}

// Answers with the names of the variables that it looked for.
std::vector<std::string> read_listeners(Draft& draft, Properties& variables, const Sources& sources) {
  if (const auto address = take(variables, kListenVariable)) {
    draft.listen_only_on({std::string{kListenVariable}}, *address);
  }
  if (sources.listen) draft.listen_only_on({"--listen"}, *sources.listen);

  std::vector<std::string> looked_for;
  const std::vector<std::string> names = draft.listener_names();
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string stem = fmt::format("DAFTAR_LISTENER_{}", variable_spelling(names[i]));
    const std::string bind = stem + "_BIND";
    const std::string advertise = stem + "_ADVERTISE";
    if (const auto text = take(variables, bind); text && !sources.listen) draft.set_bind({bind}, i, *text);
    if (const auto text = take(variables, advertise)) draft.set_advertise({advertise}, i, *text);
    looked_for.insert(looked_for.end(), {bind, advertise});
  }
  return looked_for;
}

void read_environment(Draft& draft, const Sources& sources) {
  Properties variables = our_variables(sources.environment);
  for (const std::string_view name : kClientVariables) take(variables, name);
  if (const auto path = take(variables, kDataDirVariable))
    draft.set_data_dir({std::string{kDataDirVariable}}, *path);
  if (const auto address = take(variables, kHttpVariable))
    draft.set_http({std::string{kHttpVariable}}, *address);
  if (const auto names = take(variables, kHostsVariable))
    draft.set_http_hosts({std::string{kHostsVariable}}, *names);
  const std::vector<std::string> for_listeners = read_listeners(draft, variables, sources);

  for (const auto& [name, text] : variables) {
    const std::string key = key_of(name);
    const bool for_a_listener = name.ends_with("_BIND") || name.ends_with("_ADVERTISE");
    if (is_service_link(name)) {
      draft.warn({name}, "ignored: it is no setting, and looks like a Kubernetes service link");
    } else if (find_broker_setting(key) != nullptr || (find_refused(key) != nullptr && !for_a_listener)) {
      draft.set({name}, key, text);
    } else {
      draft.warn({name}, fmt::format("ignored: it is no setting; the nearest is {}",
                                     nearest_variable(name, for_listeners)));
    }
  }
}

void read_flags(Draft& draft, const Sources& sources) {
  if (sources.data_dir) draft.set_data_dir({"--data-dir"}, *sources.data_dir);
  if (sources.http) draft.set_http({"--http"}, *sources.http);
  Properties settings;  // As is usual for flags, a later one replaces an earlier.
  for (const std::string_view assignment : sources.set) {
    if (const std::size_t equals = assignment.find('='); equals != std::string_view::npos) {
      settings[std::string{trim(assignment.substr(0, equals))}] = assignment.substr(equals + 1);
    } else {
      draft.error({"--set"}, fmt::format("{} is not KEY=VALUE", quote(assignment)));
    }
  }
  for (const auto& [key, text] : settings) draft.set({"--set"}, key, text);
}

}  // namespace

std::string to_string(const Place& place) {
  return place.line > 0 ? fmt::format("{}:{}", place.source, place.line) : place.source;
}

std::string to_string(const Note& note) { return fmt::format("{}: {}", to_string(note.place), note.message); }

Loaded load(const Sources& sources) {
  Draft draft{sources};
  try {
    if (sources.file) read_file(draft, *sources.file);
    draft.begin_stronger_source();
    read_environment(draft, sources);
    draft.begin_stronger_source();
    read_flags(draft, sources);
    draft.finish();
  } catch (const Draft::Abandoned&) {
    draft.warn({sources.file.value_or("daftar")}, "there are so many errors that the rest was not checked");
  }
  return draft.take();
}

ServerConfig with_settings(const Properties& settings) {
  Draft draft;
  for (const auto& [key, text] : settings) draft.set({key}, key, text);
  draft.finish();
  Loaded loaded = draft.take();
  if (!loaded.errors.empty()) throw std::invalid_argument(loaded.errors.front().message);
  return std::move(loaded.config);
}

}  // namespace daftar::config
