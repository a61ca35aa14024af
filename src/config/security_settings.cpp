#include "security_settings.h"

#include <array>

#include "store.h"

namespace daftar::config {
namespace {

constexpr auto kSecuritySettings = std::to_array<Setting>({
    {.key = "daftar.acls.enable",
     .type = Type::kBoolean,
     .initial = "false",
     .store = into<&BrokerConfig::acls_enable>,
     .doc = "Whether all that no rule allows is denied. An `acls` section turns it on."},
    {.key = "super.users",
     .type = Type::kString,
     .initial = "",
     .rule = {[](std::string_view value) { return parse_super_users(value).has_value(); },
              "principals with semicolons between them, as in User:admin;User:ops"},
     .store = [](BrokerConfig& config, const Setting&,
                 std::string_view value) { config.super_users = parse_super_users(value).value(); },
     .doc = "Those whom no rule binds."},
    {.key = "allow.everyone.if.no.acl.found",
     .type = Type::kBoolean,
     .initial = "false",
     .store = into<&BrokerConfig::allow_everyone_if_no_acl_found>,
     .doc = "Whether a topic, group or other resource that no rule covers is open to all."},

    {.key = "daftar.handshake.timeout.ms",
     .type = Type::kInt,
     .initial = "10000",
     .min = 1,
     .store = into<&BrokerConfig::handshake_timeout>,
     .doc = "How long a new connection may take over TLS and its login together."},
    {.key = "sasl.server.max.receive.size",
     .type = Type::kInt,
     .initial = "16384",
     .min = 1024,
     .store = into<&BrokerConfig::sasl_max_receive_bytes>,
     .doc = "The largest request before a login."},
    {.key = "connection.failed.authentication.delay.ms",
     .type = Type::kInt,
     .initial = "100",
     .min = 0,
     .store = into<&BrokerConfig::failed_login_delay>,
     .doc = "How long the answer to a failed login is held back. Repeated failures wait up to ten times as "
            "long."},
    {.key = "connections.max.reauth.ms",
     .type = Type::kLong,
     .initial = "0",
     .min = 0,
     .store = into<&BrokerConfig::session_lifetime>,
     .doc = "How long a login lasts before the client must repeat it; 0 means for ever."},

    {.key = "max.connections",
     .type = Type::kInt,
     .initial = "2147483647",
     .min = 0,
     .change = Change::kLive,
     .store = into<&BrokerConfig::max_connections>,
     .doc = "The most connections on all Kafka listeners together. More are closed at once."},
    {.key = "max.connections.per.ip",
     .type = Type::kInt,
     .initial = "2147483647",
     .min = 0,
     .change = Change::kLive,
     .store = into<&BrokerConfig::max_connections_per_ip>,
     .doc = "The most connections from one address."},
    {.key = "max.connections.per.ip.overrides",
     .type = Type::kString,
     .initial = "",
     .rule = {[](std::string_view value) { return parse_address_limits(value).has_value(); },
              "addresses or ranges with counts, as in 10.0.0.7:500,10.1.0.0/16:50"},
     .change = Change::kLive,
     .store = [](BrokerConfig& config, const Setting&,
                 std::string_view value) { config.address_limits = parse_address_limits(value).value(); },
     .doc = "Other limits for some addresses. The first that fits counts."},
});

}  // namespace

std::span<const Setting> security_settings() { return kSecuritySettings; }

}  // namespace daftar::config
