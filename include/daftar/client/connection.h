#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "daftar/base/environment.h"
#include "daftar/base/mechanism.h"
#include "daftar/client/socket.h"
#include "daftar/protocol/codec.h"

namespace daftar::client {

struct Login {
  Mechanism mechanism = Mechanism::kScramSha256;
  std::string user;
  std::string password;
};

// What it takes to be let in.
struct Access {
  std::shared_ptr<const Tls> tls;
  std::optional<Login> login;
};

// A blocking connection to one broker. Not for use by two threads at once.
//
// Whatever keeps a request from being answered throws Error; an error code inside a response is the caller's
// to read. Once a transfer has failed, the connection is out of step and refuses further calls.
class Connection {
 public:
  static constexpr std::string_view kClientId = "daftar";
  static constexpr std::size_t kMaxReplyBytes = 256 * kMiB;

  // Connects and learns the broker's versions, within `timeout`. Each call then has that long again.
  Connection(const std::string& host, std::uint16_t port, Millis timeout, const Access& access = {});

  bool serves(protocol::ApiKey key) const { return served_.contains(key); }
  // The newest version of the API that both ends know, up to `newest`.
  std::int16_t version_of(const protocol::ApiSpec& api, std::int16_t newest = INT16_MAX) const;

  // Records in the response own their bytes.
  template <class Request>
  typename Request::Response call(const Request& request, std::int16_t newest = INT16_MAX) {
    send(request, newest);
    return receive<Request>();
  }

  // The two halves of a call, for keeping several in flight. Replies come in the order of their requests.
  template <class Request>
  void send(const Request& request, std::int16_t newest = INT16_MAX) {
    if (awaited_.empty() && login_is_due()) log_in();
    const std::int16_t version = version_of(Request::kSpec, newest);
    write(protocol::encode_request(request, version, ++correlation_id_, kClientId), version);
  }

  template <class Request>
  typename Request::Response receive() {
    return receive_by<Request>(Steady::now() + timeout_);
  }

  // Whether a login is about to lapse. It is renewed by the next request that has none ahead of it.
  bool login_is_due() const { return Steady::now() >= login_due_; }
  // Whether it is fit for a new call: in step, with nothing awaited, and not closed by the broker.
  bool is_idle() const { return in_step_ && awaited_.empty() && !socket_.readable(); }
  const Socket& socket() const { return socket_; }

 private:
  struct Awaited {
    std::int32_t correlation_id;
    std::int16_t version;
  };

  Connection(const std::string& host, std::uint16_t port, Millis timeout, const Access& access,
             Deadline deadline);

  template <class Request>
  typename Request::Response receive_by(Deadline deadline) {
    const auto [reply, version] = read(deadline);
    try {
      ByteReader in{reply.bytes};
      return protocol::decode_response<Request>(in, version, reply.owner);
    } catch (const Malformed& why) {
      throw_unreadable(Request::kSpec, why);
    }
  }

  void log_in();
  void write(const Frame& request, std::int16_t version);
  // Returns the next reply from after its correlation id, and its version.
  std::pair<Slice, std::int16_t> read(Deadline deadline);
  void begin_transfer();
  [[noreturn]] void throw_unreadable(const protocol::ApiSpec& api, const Malformed& why) const;

  Millis timeout_;
  Socket socket_;
  std::optional<Login> login_;
  Deadline login_due_ = Deadline::max();
  std::map<protocol::ApiKey, protocol::VersionRange> served_;
  std::int32_t correlation_id_ = 0;
  std::deque<Awaited> awaited_;
  bool in_step_ = true;
};

}  // namespace daftar::client
