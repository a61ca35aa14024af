#pragma once

#include "daftar/base/mechanism.h"
#include "daftar/protocol/message.h"

// Logging in, and the credentials that it is checked against.
namespace daftar::protocol {

struct SaslHandshakeResponse;
struct SaslAuthenticateResponse;
struct DescribeUserScramCredentialsResponse;
struct AlterUserScramCredentialsResponse;

// After version 0 the mechanism's tokens are bare frames; after version 1 they travel in SaslAuthenticate.
struct SaslHandshakeRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kSaslHandshake, .name = "SaslHandshake", .versions = {0, 1}};
  using Response = SaslHandshakeResponse;

  std::string mechanism;

  static void fields(auto& wire, auto& self) { wire(self.mechanism); }
};

struct SaslHandshakeResponse {
  ErrorCode error = ErrorCode::kNone;
  std::vector<std::string> mechanisms;

  static void fields(auto& wire, auto& self) { wire(self.error, self.mechanisms); }
};

struct SaslAuthenticateRequest {
  static constexpr ApiSpec kSpec{
      .key = ApiKey::kSaslAuthenticate, .name = "SaslAuthenticate", .versions = {0, 2}, .flexible_from = 2};
  using Response = SaslAuthenticateResponse;

  Bytes auth_bytes;

  static void fields(auto& wire, auto& self) { wire.bytes(self.auth_bytes); }
};

struct SaslAuthenticateResponse {
  ErrorCode error = ErrorCode::kNone;
  std::optional<std::string> error_message;
  Bytes auth_bytes;
  std::int64_t session_lifetime_ms = 0;  // The client must log in again within this time, unless it is 0.

  static void fields(auto& wire, auto& self) {
    wire(self.error, self.error_message);
    wire.bytes(self.auth_bytes);
    wire.since(1, self.session_lifetime_ms);
  }
};

struct DescribeUserScramCredentialsRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kDescribeUserScramCredentials,
                                 .name = "DescribeUserScramCredentials",
                                 .versions = {0, 0},
                                 .flexible_from = 0};
  using Response = DescribeUserScramCredentialsResponse;

  struct User {
    std::string name;

    static void fields(auto& wire, auto& self) { wire(self.name); }
  };

  std::optional<std::vector<User>> users;  // Null or empty asks for all of them.

  static void fields(auto& wire, auto& self) { wire(self.users); }
};

struct DescribeUserScramCredentialsResponse {
  struct Credential {
    Mechanism mechanism{};
    std::int32_t iterations = 0;

    static void fields(auto& wire, auto& self) { wire(self.mechanism, self.iterations); }
  };

  struct User {
    std::string user;
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;
    std::vector<Credential> credential_infos;

    static void fields(auto& wire, auto& self) {
      wire(self.user, self.error, self.error_message, self.credential_infos);
    }
  };

  std::int32_t throttle_time_ms = 0;
  ErrorCode error = ErrorCode::kNone;
  std::optional<std::string> error_message;
  std::vector<User> results;

  static void fields(auto& wire, auto& self) {
    wire(self.throttle_time_ms, self.error, self.error_message, self.results);
  }
};

// A request may name a user only once.
struct AlterUserScramCredentialsRequest {
  static constexpr ApiSpec kSpec{.key = ApiKey::kAlterUserScramCredentials,
                                 .name = "AlterUserScramCredentials",
                                 .versions = {0, 0},
                                 .flexible_from = 0};
  using Response = AlterUserScramCredentialsResponse;

  struct Deletion {
    std::string name;
    Mechanism mechanism{};

    static void fields(auto& wire, auto& self) { wire(self.name, self.mechanism); }
  };

  struct Upsertion {
    std::string name;
    Mechanism mechanism{};
    std::int32_t iterations = 0;
    Bytes salt;
    Bytes salted_password;

    static void fields(auto& wire, auto& self) {
      wire(self.name, self.mechanism, self.iterations);
      wire.bytes(self.salt);
      wire.bytes(self.salted_password);
    }
  };

  std::vector<Deletion> deletions;
  std::vector<Upsertion> upsertions;

  static void fields(auto& wire, auto& self) { wire(self.deletions, self.upsertions); }
};

struct AlterUserScramCredentialsResponse {
  struct User {
    std::string user;
    ErrorCode error = ErrorCode::kNone;
    std::optional<std::string> error_message;

    static void fields(auto& wire, auto& self) { wire(self.user, self.error, self.error_message); }
  };

  std::int32_t throttle_time_ms = 0;
  std::vector<User> results;

  static void fields(auto& wire, auto& self) { wire(self.throttle_time_ms, self.results); }
};

}  // namespace daftar::protocol
