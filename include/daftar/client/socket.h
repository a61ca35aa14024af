#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>

#include "daftar/base/bytes.h"
#include "daftar/client/error.h"
#include "daftar/client/tls.h"

namespace daftar::client {

using Steady = std::chrono::steady_clock;
using Deadline = Steady::time_point;

// Whether one of them has something to read, or has ended, by the deadline. Negative ones are left out.
bool await_readable(std::span<const int> descriptors, Deadline deadline);

// A TCP connection, plain or with TLS, whose every wait ends at a deadline. Failures throw Error.
class Socket {
 public:
  // Tries each address of `host`, a name or an IPv4 or IPv6 literal. Looking a name up takes as long as the
  // system's resolver allows.
  Socket(const std::string& host, std::uint16_t port, Deadline deadline, const Tls* tls = nullptr);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  void send(ByteView bytes, Deadline deadline);
  // Fills all of `into`.
  void receive(std::span<char> into, Deadline deadline);

  // These never wait. Each answers with how many bytes it moved, and a send that moved none is to be repeated
  // with the same bytes.
  std::size_t send_some(ByteView bytes);
  std::size_t receive_some(std::span<char> into);

  // Whether there is something to receive, if only the connection's end.
  bool readable() const;

  // Non-blocking, for a caller with an event loop.
  int descriptor() const { return descriptor_; }
  // Null without TLS.
  ssl_st* tls_session() const { return session_.get(); }
  // As HOST:PORT.
  const std::string& address() const { return address_; }

 private:
  Socket(std::string address, int descriptor);

  void shake_hands(Deadline deadline);
  // After a call to OpenSSL that failed: returns if it only has to wait.
  void check_tls(int status);
  // Waits for what the last transfer lacked.
  void await(std::string_view failure, Deadline deadline) const;

  std::string address_;
  int descriptor_;
  Tls::Session session_{nullptr, nullptr};
  short lacking_ = 0;  // As events for poll.
};

}  // namespace daftar::client
