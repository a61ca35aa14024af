#include "login.h"

#include <algorithm>

#include "daftar/broker/services.h"
#include "daftar/catalog/catalog.h"
#include "daftar/config/text.h"
#include "daftar/security/security.h"
#include "security_handlers.h"

namespace daftar::broker {
namespace {

using protocol::ApiKey;

constexpr ErrorCode kFailed = ErrorCode::kSaslAuthenticationFailed;
// A client asks again if its version was too new. A stranger must not be able to keep a loop busy.
constexpr int kMostVersionsAsked = 4;

}  // namespace

void Login::admit(ApiKey key) {
  if (key == ApiKey::kSaslHandshake || (key == ApiKey::kSaslAuthenticate && stage_ == Stage::kToken)) return;
  if (!session_) {
    if (key == ApiKey::kApiVersions && stage_ == Stage::kHandshake) {
      if (++versions_asked_ <= kMostVersionsAsked) return;
      throw Malformed("it keeps sending ApiVersions, and does not log in");
    }
    throw Malformed(
        fmt::format("it sent a request with API key {} before logging in, and this listener asks "
                    "for SASL",
                    raw(key)));
  }
  const auto user = [&] { return config::quote(peer_.access->caller().user()); };
  if (is_revoked()) throw Malformed(fmt::format("the user {} was removed, or has a new password", user()));
  if (session_->expiry && services_.environment.clock.now() > *session_->expiry) {
    throw Malformed(fmt::format("{} did not log in again within connections.max.reauth.ms", user()));
  }
}

bool Login::is_revoked() {
  const std::uint64_t generation = services_.security.generation();
  if (!session_ || session_->checked_at == generation) return false;
  if (!services_.security.still_has(peer_.access->caller().user(), session_->verifier)) return true;
  session_->checked_at = generation;
  return false;
}

protocol::SaslHandshakeResponse Login::begin(std::string_view mechanism, bool bare) {
  // Only a session that expires can be renewed.
  if (session_ && (!session_->expiry || bare)) return {.error = ErrorCode::kIllegalSaslState};
  if (std::exchange(stage_, Stage::kFailed) != Stage::kHandshake)
    return {.error = ErrorCode::kIllegalSaslState};

  protocol::SaslHandshakeResponse response;
  for (const Mechanism offered : peer_.mechanisms) response.mechanisms.emplace_back(name_of(offered));
  if (std::ranges::count(response.mechanisms, mechanism) == 0) {
    response.error = ErrorCode::kUnsupportedSaslMechanism;
    return response;
  }
  stage_ = Stage::kToken;
  bare_ = bare;
  attempt_ = {.address = peer_.address, .mechanism = parse_mechanism(mechanism).value()};
  scram_.reset();
  return response;
}

void Login::step(ByteView token, const Answer& answer) {
  if (stage_ != Stage::kToken) {
    return answer(refuse(ErrorCode::kIllegalSaslState, "this connection has logged in already"));
  }
  is_scram(attempt_.mechanism) ? step_scram(token, answer) : step_plain(token, answer);
}

void Login::step_plain(ByteView token, const Answer& answer) {
  Result<security::PlainLogin> login = security::read_plain_token(token);
  if (!login) return conclude(refusal_of(login), answer);
  attempt_.user = login->user;
  services_.security.logins().check_password(
      attempt_, std::move(login->password), weak_from_this(), *peer_.loop,
      [this, answer](std::optional<security::Verifier> fitting) {
        if (!fitting) return finish(refuse(kFailed, "{}", security::kWrongLogin), answer);
        verifier_ = std::move(*fitting);
        finish(Bytes{}, answer);
      });
}

void Login::step_scram(ByteView token, const Answer& answer) {
  if (scram_) return conclude(scram_->finish(token), answer);
  const Result<std::string> user = scram_.emplace().begin(token);
  if (!user) return conclude(refusal_of(user), answer);
  attempt_.user = *user;
  verifier_ = services_.security.verifier_or_decoy(*user, attempt_.mechanism);
  answer(scram_->challenge(verifier_));
}

void Login::conclude(Result<Bytes> outcome, const Answer& answer) {
  const Result<> verdict = outcome.map([](const Bytes&) {});
  services_.security.logins().conclude(attempt_, verdict, *peer_.loop,
                                       [weak = weak_from_this(), outcome = std::move(outcome), answer] {
                                         if (const auto self = weak.lock()) self->finish(outcome, answer);
                                       });
}

void Login::finish(Result<Bytes> outcome, const Answer& answer) {
  if (outcome && session_ &&
      (attempt_.user != peer_.access->caller().user() || attempt_.mechanism != session_->mechanism)) {
    outcome = refuse(kFailed, "a connection cannot change its user or mechanism");
  }
  scram_.reset();
  stage_ = outcome ? Stage::kHandshake : Stage::kFailed;
  if (!outcome) return answer(refuse(kFailed, "Authentication failed: {}", outcome.error().message));

  if (!session_) {
    peer_.access = std::make_shared<security::Access>(services_.security,
                                                      security::Caller{attempt_.user, peer_.address});
  }
  session_ = {attempt_.mechanism, std::move(verifier_)};
  if (const Millis lifetime = services_.catalog.broker_config()->session_lifetime; lifetime > Millis{0}) {
    session_->expiry = services_.environment.clock.now() + lifetime;
  }
  answer(std::move(outcome));
}

protocol::SaslHandshakeResponse handle(Call& call, const protocol::SaslHandshakeRequest& request) {
  if (!call.peer.login) return {.error = ErrorCode::kIllegalSaslState};
  return call.peer.login->begin(request.mechanism, call.version == 0);
}

void handle(Call& call, const protocol::SaslAuthenticateRequest& request,
            Reply<protocol::SaslAuthenticateResponse> reply) {
  Login* login = call.peer.login.get();
  if (login == nullptr) return reply({ErrorCode::kIllegalSaslState, "this listener asks for no login"}, {});
  const Millis lifetime = call.services.catalog.broker_config()->session_lifetime;
  login->step(request.auth_bytes, [login, lifetime, reply = std::move(reply)](Result<Bytes> token) {
    if (!token) return reply({token.error().code, token.error().message}, {});
    reply({.error_message = "",
           .auth_bytes = std::move(*token),
           .session_lifetime_ms = login->awaits_token() ? 0 : lifetime.count()},
          {});
  });
}

}  // namespace daftar::broker
