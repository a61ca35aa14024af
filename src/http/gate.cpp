#include "gate.h"

#include <algorithm>

#include "daftar/config/text.h"
#include "daftar/security/security.h"

namespace daftar::http {
namespace {

std::optional<security::PlainLogin> basic_login(std::string_view authorization) {
  constexpr std::string_view kScheme = "Basic ";
  if (!config::equal_but_for_case(authorization.substr(0, kScheme.size()), kScheme)) return std::nullopt;
  const Bytes pair = security::from_base64(config::trim(authorization.substr(kScheme.size()))).value_or("");
  const std::size_t colon = pair.find(':');
  if (colon == Bytes::npos) return std::nullopt;
  return security::PlainLogin{pair.substr(0, colon), pair.substr(colon + 1)};
}

Response challenge(std::string_view why) {
  Response response = say(Status::kUnauthorized, why);
  response.headers.emplace_back("WWW-Authenticate", R"(Basic realm="Daftar", charset="UTF-8")");
  return response;
}

View view_for(broker::Services& services, std::optional<std::string> user, const std::string& address) {
  const security::Caller caller{user.value_or(std::string{acl::kAnonymous}), address};
  return {services, std::move(user), std::make_shared<security::Access>(services.security, caller)};
}

// A listener on loopback is no reason to let the network in.
bool all_listeners_ask_who(const config::ServerConfig& config) {
  const bool on_network = config.http.bind && !config.http.bind->is_loopback();
  return std::ranges::all_of(config.listeners, [&](const config::Listener& listener) {
    return listener.asks_who() || (on_network && listener.bind.is_loopback());
  });
}

}  // namespace

Gate::Gate(const config::ServerConfig& config, Executor& loop)
    : all_listeners_ask_who_(all_listeners_ask_who(config)), loop_(loop) {
  if (config.http.tls) follow(*config.http.tls);
}

void Gate::follow(const config::Tls& tls) { needs_certificate_ = tls.needs_client_cert(); }

void Gate::check(broker::Services& services, const Request& request, Admit admit, Respond respond) const {
  const Request::Sender& sender = request.sender;
  if (needs_certificate_ && sender.certified_user.empty())
    return respond(say(Status::kForbidden, "this needs a client certificate"));

  // Where there are no users, a password can only have been meant for a proxy.
  const bool has_users = services.security.has_users();
  if (auto login = has_users ? basic_login(request.header("authorization")) : std::nullopt) {
    const security::Attempt attempt{sender.address, login->user};
    return services.security.logins().check_password(
        attempt, std::move(login->password), sender.connection, loop_,
        [&services, attempt, admitted = std::move(admit), refused = std::move(respond)](const auto& fitting) {
          fitting ? admitted(view_for(services, attempt.user, attempt.address))
                  : refused(challenge(security::kWrongLogin));
        });
  }
  if (!sender.certified_user.empty()) return admit(view_for(services, sender.certified_user, sender.address));
  if (has_users) return respond(challenge("log in with the name and password of one of the broker's users"));
  if (all_listeners_ask_who_)
    return respond(challenge(
        "this needs a login, since no listener is open to you; create a user, or give `http` a `client_ca`"));
  admit(view_for(services, std::nullopt, sender.address));
}

}  // namespace daftar::http
