#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "daftar/config/load.h"

namespace daftar::config {

// A configuration that is being gathered, source by source from the weakest, with where each part came from.
// A part that is bad is left out and noted as an error.
class Draft {
 public:
  // Thrown after so many errors that more would not help.
  struct Abandoned : std::exception {};

  Draft() = default;
  explicit Draft(const Sources& sources) : environment_(sources.environment), elsewhere_(sources.elsewhere) {}

  void error(const Place& place, std::string message);
  void warn(const Place& place, std::string message);
  // A file or variable that the broker needs cannot be had.
  void absent(const Place& place, std::string message);
  std::size_t error_count() const { return loaded_.errors.size(); }
  // Nothing if it is not set, or is empty.
  std::optional<std::string> variable(std::string_view name) const;

  // Notes its refusal, if it is one.
  template <class Value>
  bool accept(const Place& place, const Result<Value>& result) {
    if (!result) error(place, result.error().message);
    return result.has_value();
  }

  // What is set from now on overrules what was set before, under any of its names.
  void begin_stronger_source() { ++strength_; }

  void set(const Place& place, std::string_view key, std::string_view text);
  // A relative path is taken from `base`.
  void set_data_dir(const Place& place, std::string_view path, const std::string& base = "");
  void set_http(const Place& place, std::string_view text);
  // The names have commas between them.
  void set_http_hosts(const Place& place, std::string_view names);
  void set_public_metrics(const Place& place, std::string_view text);
  void set_http_tls(Tls tls) { loaded_.config.http.tls = std::move(tls); }

  void clear_listeners() { listeners_.clear(); }
  void add_listener(const Place& place, Listener listener);
  // Leaves one listener, which keeps the TLS and logins of the first that had either.
  void listen_only_on(const Place& place, std::string_view address);
  // These go by the order in which listeners were added.
  std::vector<std::string> listener_names() const;
  void set_bind(const Place& place, std::size_t listener, std::string_view text);
  void set_advertise(const Place& place, std::size_t listener, std::string_view text);

  void declare(const Place& place, DeclaredTopic topic);
  void declare(const Place& place, DeclaredGroup group);
  void declare(const Place& place, Route route);

  Security& security() { return loaded_.config.security; }
  void enable_acls(const Place& section) { acls_section_ = section; }

  // Checks the parts against each other.
  void finish();
  Loaded take() { return std::move(loaded_); }

 private:
  struct Given {
    std::string value;
    Place place;
    int strength = 0;
  };

  template <class Part>
  struct Placed {
    Part part;
    Place place;
  };

  void finish_settings();
  void drop_overruled();
  void finish_listeners();
  void finish_topics();
  void finish_groups();
  void finish_routes();
  void finish_security();

  std::span<const std::string> environment_;
  bool elsewhere_ = false;
  std::optional<Place> acls_section_;
  Loaded loaded_;
  int strength_ = 0;
  Place http_place_;
  std::map<std::string, Given, std::less<>> given_;
  std::vector<Placed<Listener>> listeners_{{loaded_.config.listeners.front(), {}}};
  std::vector<Placed<DeclaredTopic>> topics_;
  std::vector<Placed<DeclaredGroup>> groups_;
  std::vector<Placed<Route>> routes_;
};

// `a.b-c` as it is spelt in the name of a variable: `A_B_C`.
std::string variable_spelling(std::string_view name);

void read_file(Draft& draft, const std::string& path);

}  // namespace daftar::config
