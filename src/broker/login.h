#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "daftar/broker/call.h"
#include "daftar/protocol/sasl.h"
#include "daftar/security/logins.h"

namespace daftar::broker {

// A connection's way through SASL, and the session that it ends in. Use it only on the peer's loop.
class Login : public std::enable_shared_from_this<Login> {
 public:
  // Given the server's next token. A refusal is fit to show the client.
  using Answer = std::function<void(Result<Bytes>)>;

  // The peer owns it, and is given its user's access.
  Login(Services& services, Peer& peer) : services_(services), peer_(peer) {}

  bool has_session() const { return session_.has_value(); }
  // The connection must end, once the client has been told why.
  bool failed() const { return stage_ == Stage::kFailed; }
  bool awaits_token() const { return stage_ == Stage::kToken; }
  // The next frame is a token and not a request.
  bool awaits_bare_token() const { return awaits_token() && bare_; }

  // Throws Malformed if a request of this kind may not be made just now.
  void admit(protocol::ApiKey key);
  // Whether the session's user has been removed, or given another password.
  bool is_revoked();

  protocol::SaslHandshakeResponse begin(std::string_view mechanism, bool bare);
  // It may answer later, on the loop, but never after the connection has gone.
  void step(ByteView token, const Answer& answer);

 private:
  enum class Stage { kHandshake, kToken, kFailed };

  struct Session {
    Mechanism mechanism{};
    security::Verifier verifier;
    std::optional<Instant> expiry;
    std::uint64_t checked_at = 0;  // The latest generation in which the verifier was the user's.
  };

  void step_plain(ByteView token, const Answer& answer);
  void step_scram(ByteView token, const Answer& answer);
  void conclude(Result<Bytes> outcome, const Answer& answer);
  void finish(Result<Bytes> outcome, const Answer& answer);

  Services& services_;
  Peer& peer_;
  Stage stage_ = Stage::kHandshake;
  std::optional<Session> session_;
  int versions_asked_ = 0;

  // The attempt in progress.
  bool bare_ = false;
  security::Attempt attempt_;
  std::optional<security::ScramServer> scram_;
  security::Verifier verifier_;
};

}  // namespace daftar::broker
