#include <fmt/core.h>

#include "context.h"
#include "daftar/config/client_variables.h"
#include "daftar/config/text.h"
#include "text_file.h"

namespace daftar::cli {
namespace {

std::vector<config::Endpoint> brokers_of(const Arguments& args) {
  const std::string list = args.text("--brokers");
  std::vector<std::string_view> items = config::split_list(list);
  if (items.empty()) items.emplace_back(list);
  std::vector<config::Endpoint> endpoints;
  for (const std::string_view item : items) {
    const Result<config::Endpoint> endpoint = config::parse_endpoint(item);
    if (!endpoint) args.reject("--brokers", endpoint.error().message);
    endpoints.push_back(*endpoint);
  }
  return endpoints;
}

bool wants_tls(const Arguments& args) {
  return args.flag("--tls") || args.has("--tls-ca") || args.has("--tls-cert");
}

std::shared_ptr<const client::Tls> tls_of(const Arguments& args) {
  if (args.has("--tls-key") && !args.has("--tls-cert")) args.reject("--tls-key", "it needs --tls-cert");
  if (!wants_tls(args)) return nullptr;
  return std::make_shared<client::Tls>(
      client::TlsFiles{args.find("--tls-ca"), args.find("--tls-cert"), args.find("--tls-key")});
}

std::string password_of(const Arguments& args) {
  const bool from_file =
      args.has("--password-file") && (args.typed("--password-file") || !args.typed("--password"));
  if (!from_file) {
    if (!args.has("--password"))
      args.reject("--user", fmt::format("it needs {} or --password-file", config::kPasswordVariable));
    return args.text("--password");
  }
  std::vector<std::string> lines = read_lines(args.text("--password-file"));
  std::erase(lines, "");
  if (lines.size() != 1) args.reject("--password-file", "the file must hold the password alone, on one line");
  return lines[0];
}

std::optional<client::Login> login_of(const Arguments& args) {
  if (args.has("--user"))
    return client::Login{kMechanisms.at(args.choice("--sasl-mechanism")), args.text("--user"),
                         password_of(args)};
  for (const std::string_view key : {"--password", "--password-file", "--sasl-mechanism"}) {
    if (args.typed(key)) args.reject(key, "it needs --user");
  }
  return std::nullopt;
}

std::string_view advice_for(ErrorCode refusal) {
  switch (refusal) {
    using enum ErrorCode;
    case kUnknownTopicOrPartition:
      return "`daftar topic list` shows what there is, and `daftar topic create` makes a topic.";
    case kTopicAlreadyExists:
      return "Change it with `daftar topic alter`, or pass over it with --if-not-exists.";
    case kGroupIdNotFound:
      return "`daftar group list` shows the groups and their types.";
    case kNonEmptyGroup:
      return "Stop its members first; `daftar group describe` shows them.";
    case kInconsistentGroupProtocol:
      return "Stop its members first, or use another group.";
    case kMessageTooLarge:
      return "Compress with -z, or raise the limit with `daftar topic alter TOPIC --set "
             "max.message.bytes=N`.";
    case kKafkaStorageError:
      return "Make room on the broker, as by `daftar topic trim` or `daftar topic delete`.";
    case kTopicAuthorizationFailed:
    case kGroupAuthorizationFailed:
    case kClusterAuthorizationFailed:
      return "Log in as another user with --user, or have the right granted with `daftar acl create`.";
    case kSecurityDisabled:
      return "Give the broker an `acls` section, or daftar.acls.enable=true.";
    case kSaslAuthenticationFailed:
      return "Check --user, the password and --sasl-mechanism.";
    case kUnsupportedSaslMechanism:
      return "Choose one with --sasl-mechanism.";
    case kIllegalSaslState:
      return "Leave out --user, or name another listener with --brokers.";
    default:
      return {};
  }
}

}  // namespace

std::vector<Option> client_options() {
  using namespace config;
  return {
      kJson,
      {"--brokers", "HOST:PORT", "One broker, or several between commas", "127.0.0.1:9092", kBrokersVariable},
      {"--timeout", "DURATION", "How long to wait for a broker", "30s"},
      {"--tls", "", "Use TLS, trusting the system's authorities", {}, kTlsVariable},
      {"--tls-ca", "FILE", "Use TLS, trusting these certificates", {}, kTlsCaVariable},
      {"--tls-cert", "FILE", "Use TLS, and show this certificate", {}, kTlsCertVariable},
      {"--tls-key", "FILE", "Its key, if that is another file", {}, kTlsKeyVariable},
      {"--user", "NAME", "Log in as this user", {}, kUserVariable},
      {"--password", "TEXT", "The password; other users can see a flag", {}, kPasswordVariable},
      {"--password-file", "FILE", "A file that holds the password", {}, kPasswordFileVariable},
      // In the order of kMechanisms.
      {"--sasl-mechanism", "NAME", "One of", "SCRAM-SHA-256", kMechanismVariable,
       "SCRAM-SHA-256,SCRAM-SHA-512,PLAIN"},
  };
}

client::Options connection_options(const Arguments& args) {
  if (args.duration("--timeout") == Millis{}) args.reject("--timeout", "it must be more than 0");
  return {.brokers = brokers_of(args),
          .access = {tls_of(args), login_of(args)},
          .timeout = args.duration("--timeout")};
}

std::string_view advice_for(const client::Error& error, const Arguments& args) {
  if (const auto* refused = dynamic_cast<const client::Refused*>(&error)) return advice_for(refused->code);
  if (dynamic_cast<const client::Unreachable*>(&error) != nullptr) {
    return "Start a broker with `daftar serve`, or name another with --brokers.";
  }
  if (dynamic_cast<const client::Untrusted*>(&error) != nullptr) {
    return "Name its authority with --tls-ca, and reach it by a name that its certificate has.";
  }
  if (dynamic_cast<const client::Foreign*>(&error) == nullptr &&
      dynamic_cast<const client::Disconnected*>(&error) == nullptr)
    return {};
  if (!wants_tls(args)) {
    return args.has("--user") ? "If that listener uses TLS, add --tls-ca or --tls."
                              : "If that listener uses TLS or logins, add --tls-ca or --tls, and --user.";
  }
  return "Check that the listener uses TLS, and whether it wants --user or --tls-cert.";
}

}  // namespace daftar::cli
