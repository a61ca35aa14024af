#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daftar/base/result.h"
#include "daftar/config/security.h"
#include "daftar/config/values.h"

namespace daftar::config {

// Settings by name. Once checked, a value is spelt as Kafka prints it, with no unit.
using Properties = std::map<std::string, std::string, std::less<>>;

struct Endpoint {
  std::string host;  // A host name or an IP address; an IPv6 one has no brackets.
  std::uint16_t port = 0;
  bool operator==(const Endpoint&) const = default;

  bool is_loopback() const { return host.starts_with("127.") || host == "::1" || host == "localhost"; }
};

// Both use HOST:PORT, with an IPv6 address in brackets.
Result<Endpoint> parse_endpoint(std::string_view text);
std::string to_string(const Endpoint& endpoint);

struct Listener {
  std::string name;
  Endpoint bind;                      // Port 0 asks the system for a free one.
  std::optional<Endpoint> advertise;  // Without it, a client is told the address that it reached us on.
  std::optional<Tls> tls;
  std::vector<Mechanism> sasl;  // With any, a client must log in.

  bool asks_who() const { return !sasl.empty() || (tls && tls->needs_client_cert()); }
};

// Health checks, metrics and the console.
struct Http {
  std::optional<Endpoint> bind = Endpoint{"127.0.0.1", 9644};  // None turns it off.
  bool asked_for = false;                  // The broker may start without an address that nobody chose.
  std::vector<std::string> allowed_hosts;  // In lower case. `*.example.com` is any name under that one.
  bool public_metrics = false;             // They need no login, even where users exist.
  std::optional<Tls> tls;
  bool operator==(const Http&) const = default;
};

// A topic that must be there before the broker reports ready.
struct DeclaredTopic {
  std::string name;
  std::optional<std::int32_t> partitions;  // At least this many. Without it, a new topic gets the default.
  Properties config;
};

// A group's configs as the file gives them. They include `daftar.queue`.
struct DeclaredGroup {
  std::string name;
  Properties config;
};

// Copies the records of one topic that match to another.
struct Route {
  std::string name;
  std::string from;
  std::string to;
  std::optional<std::string> key;  // A pattern, like the values of `headers`.
  Properties headers;
  bool operator==(const Route&) const = default;
};

// All that a broker is started with.
struct ServerConfig {
  std::string data_dir = "data";
  std::vector<Listener> listeners{{.name = "default", .bind = {"127.0.0.1", 9092}}};
  Http http;
  std::vector<DeclaredTopic> topics;
  std::vector<DeclaredGroup> groups;
  std::vector<Route> routes;
  Security security;
  Properties settings;                            // Those that were set, as DescribeConfigs reports them.
  BrokerConfig broker = default_broker_config();  // What `settings` and the defaults come to.
};

// The defaults but for these settings, which may have units. Throws std::invalid_argument for a bad one.
ServerConfig with_settings(const Properties& settings);

}  // namespace daftar::config
