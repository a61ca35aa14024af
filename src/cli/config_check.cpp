#include <cstdlib>

#include "commands.h"
#include "json.h"

namespace daftar::cli {
namespace {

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
  for (const auto& [name, bind, advertise] : config.listeners) {
    listeners.push_back({{"name", name},
                         {"bind", to_string(bind)},
                         {"advertise", advertise ? Json(to_string(*advertise)) : Json()}});
  }
  Json topics = Json::array();
  for (const auto& [name, partitions, overrides] : config.topics) {
    topics.push_back(
        {{"name", name}, {"partitions", partitions ? Json(*partitions) : Json()}, {"config", overrides}});
  }
  return {{"data_dir", config.data_dir},
          {"listeners", listeners},
          {"settings", config.settings},
          {"topics", topics}};
}

void print_json(std::ostream& out, const config::Loaded& loaded) {
  const bool valid = loaded.errors.empty();
  print(out, {{"valid", valid},
              {"errors", json_of(loaded.errors)},
              {"warnings", json_of(loaded.warnings)},
              {"config", valid ? json_of(loaded.config) : Json()}});
}

void print_summary(std::ostream& out, const config::ServerConfig& config) {
  out << "data_dir  " << config.data_dir << '\n';
  for (const auto& [name, bind, advertise] : config.listeners) {
    out << "listener  " << name << " on " << to_string(bind);
    out << (advertise ? ", advertised as " + to_string(*advertise) : "") << '\n';
  }
  for (const auto& [key, value] : config.settings) out << "setting   " << key << '=' << value << '\n';
  for (const auto& [name, partitions, overrides] : config.topics) {
    out << "topic     " << name;
    if (partitions) out << " partitions=" << *partitions;
    for (const auto& [key, value] : overrides) out << ' ' << key << '=' << value;
    out << '\n';
  }
}

void print_notes(std::ostream& out, std::string_view kind, const std::vector<config::Note>& notes) {
  for (const auto& [place, message] : notes)
    out << to_string(place) << ": " << kind << ": " << message << '\n';
}

}  // namespace

int check_config(const Invocation& invocation, const config::Sources& sources, bool json) {
  const config::Loaded loaded = config::load(sources);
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
