#pragma once

#include <string>

#include "daftar/base/result.h"
#include "daftar/security/crypto.h"

// Both ends of SCRAM (RFC 5802) and PLAIN (RFC 4616), as tokens in and out. As in Kafka, names and passwords
// are their UTF-8 bytes, unnormalised, and there is no channel binding. No refusal quotes a token.
namespace daftar::security {

// What Kafka allows a credential.
inline constexpr std::int32_t kLeastIterations = 4096;
inline constexpr std::int32_t kMostIterations = 16384;

// All that a client is told, whichever of the two it was.
inline constexpr std::string_view kWrongLogin = "Invalid username or password";

// What a server keeps of a password: enough to check a login, and not enough to make one.
struct Verifier {
  Mechanism mechanism{};
  Bytes salt;
  std::int32_t iterations = 0;
  Bytes stored_key;
  Bytes server_key;

  // From the result of `salt_password`.
  static Verifier of(Mechanism mechanism, Bytes salt, std::int32_t iterations, ByteView salted_password);
  // As slow as `salt_password`.
  bool accepts(std::string_view password) const;
  bool operator==(const Verifier&) const = default;
};

// Random letters and digits, for a nonce or a salt.
std::string fresh_nonce();

// Call its three steps in order.
class ScramClient {
 public:
  ScramClient(Mechanism mechanism, std::string_view user, std::string password,
              std::string nonce = fresh_nonce());

  Bytes first() const;
  // Answers the server's first message.
  Result<Bytes> prove(ByteView challenge);
  // Whether the server's last message shows that it knew the verifier.
  Result<> confirm(ByteView signature) const;

 private:
  Mechanism mechanism_;
  std::string password_;
  std::string nonce_;
  Bytes first_bare_;
  Bytes expected_;
};

// Call its three steps in order.
class ScramServer {
 public:
  // Reads the client's first message, and answers with the user that it names.
  Result<std::string> begin(ByteView first);
  Bytes challenge(Verifier verifier, std::string_view nonce = fresh_nonce());
  // Checks the client's proof, and answers with the server's.
  Result<Bytes> finish(ByteView last) const;

 private:
  Verifier verifier_;
  Bytes header_;
  Bytes first_bare_;
  Bytes client_nonce_;
  Bytes nonce_;  // Both parts.
  Bytes challenge_;
};

struct PlainLogin {
  std::string user;
  std::string password;
};
Bytes plain_token(const PlainLogin& login);
Result<PlainLogin> read_plain_token(ByteView token);

}  // namespace daftar::security
