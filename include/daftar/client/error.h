#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "daftar/base/error_code.h"

// What the client throws. Each message names the broker or the resource, and the cause.
namespace daftar::client {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A connection could not be made, was closed, or fell silent.
class Disconnected : public Error {
 public:
  using Error::Error;
};

// Of those, the first.
class Unreachable : public Disconnected {
 public:
  using Disconnected::Disconnected;
};

// The other end speaks some other protocol.
class Foreign : public Error {
 public:
  using Error::Error;
};

// The broker's certificate does not prove that it is the one that was asked for.
class Untrusted : public Error {
 public:
  using Error::Error;
};

// A reply with an error code.
class Refused : public Error {
 public:
  Refused(ErrorCode error, const std::string& message, bool may_pass)
      : Error(message), code(error), passing(may_pass) {}

  ErrorCode code;
  bool passing;  // Whether the same request may succeed later, or at another broker.
};

// Whether a leader or a coordinator that answers so may be about to change, or to be ready.
bool is_passing(ErrorCode error);

// Kafka's name for it.
std::string error_name(ErrorCode error);
// As in "NON_EMPTY_GROUP: it still has members". The broker's own words are preferred.
std::string explain(ErrorCode error, const std::optional<std::string>& message = {});

// Throws Refused unless there is no error. `subject` is what was asked about, such as `topic "orders"`.
void require_ok(ErrorCode error, std::string_view subject, const std::optional<std::string>& message = {});

std::string topic_subject(std::string_view name);
std::string group_subject(std::string_view id);

}  // namespace daftar::client
