#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "daftar/base/environment.h"
#include "daftar/client/socket.h"
#include "daftar/protocol/codec.h"

namespace daftar::client {

// A blocking connection to one broker, with one request out at a time. Not for use by two threads at once.
//
// Whatever keeps a request from being answered throws Error; an error code inside a response is the caller's
// to read. Once a reply has failed to arrive, the connection is out of step and refuses further calls.
class Connection {
 public:
  static constexpr std::string_view kClientId = "daftar";
  static constexpr std::size_t kMaxReplyBytes = 256 * kMiB;

  // Connects and learns the broker's versions, within `timeout`. Each call then has that long again.
  Connection(const std::string& host, std::uint16_t port, Millis timeout);

  // The newest version of the API that both ends know.
  std::int16_t version_of(const protocol::ApiSpec& api) const;

  // Records in the response own their bytes.
  template <class Request>
  typename Request::Response call(const Request& request) {
    return call(request, version_of(Request::kSpec));
  }

  template <class Request>
  typename Request::Response call(const Request& request, std::int16_t version) {
    return call_by(request, version, Deadline::clock::now() + timeout_);
  }

 private:
  Connection(const std::string& host, std::uint16_t port, Millis timeout, Deadline deadline);

  template <class Request>
  typename Request::Response call_by(const Request& request, std::int16_t version, Deadline deadline) {
    const Slice reply =
        exchange(protocol::encode_request(request, version, ++correlation_id_, kClientId), deadline);
    try {
      ByteReader in{reply.bytes};
      return protocol::decode_response<Request>(in, version, reply.owner);
    } catch (const Malformed& why) {
      throw_unreadable(Request::kSpec, why);
    }
  }

  // Returns the reply from after its correlation id.
  Slice exchange(const Frame& request, Deadline deadline);
  [[noreturn]] void throw_unreadable(const protocol::ApiSpec& api, const Malformed& why) const;

  Millis timeout_;
  Socket socket_;
  std::map<protocol::ApiKey, protocol::VersionRange> served_;
  std::int32_t correlation_id_ = 0;
  bool in_step_ = true;
};

}  // namespace daftar::client
