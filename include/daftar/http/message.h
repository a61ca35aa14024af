#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "daftar/base/bytes.h"

// HTTP/1.1 as plain structs, and the way between them and bytes.
namespace daftar::http {

enum class Status {
  kOk = 200,
  kBadRequest = 400,
  kUnauthorized = 401,
  kForbidden = 403,
  kNotFound = 404,
  kMethodNotAllowed = 405,
  kHeadersTooLarge = 431,
  kInternalError = 500,
  kUnavailable = 503,
};

// Ends a request early. The message is for whoever sent it.
class Failure : public std::runtime_error {
 public:
  Failure(Status with_status, const std::string& message)
      : std::runtime_error(message), status(with_status) {}
  Status status;
};

using Fields = std::map<std::string, std::string, std::less<>>;

struct Request {
  struct Sender {
    std::string address;         // An IP address.
    std::string certified_user;  // Empty without a client certificate.
    std::weak_ptr<const void> connection;
  };

  Sender sender;
  std::string method;
  std::string path;  // Decoded, as the query is.
  Fields query;
  Fields headers;           // By their names in lower case.
  std::string host_name;    // In lower case. Empty if the Host header is missing or gives an IP address.
  bool keep_alive = false;  // Never after a body, which is not read.

  // Empty if there is none.
  std::string_view header(std::string_view name) const;
};

struct Response {
  Status status = Status::kOk;
  std::string_view type = "text/plain; charset=utf-8";
  std::string body;
  std::vector<std::pair<std::string_view, std::string_view>> headers;  // Views of constants.
};

// Call it once, from any thread, even if the client has gone.
using Respond = std::function<void(Response)>;

// A line of plain text.
Response say(Status status, std::string_view line);

inline constexpr std::size_t kLargestHead = 16 * kKiB;

// Takes one request's head off the front of `bytes`; nothing if it is not all there yet. Throws Failure.
std::optional<Request> take_request(Bytes& bytes);

// All that goes before the body.
Bytes head_of(const Response& response, bool keep_alive);

}  // namespace daftar::http
