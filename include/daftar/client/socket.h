#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>

#include "daftar/base/bytes.h"

namespace daftar::client {

// A broker that cannot be reached or understood. The message names its address and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using Deadline = std::chrono::steady_clock::time_point;

// A TCP connection whose every wait ends at a deadline. Failures throw Error.
class Socket {
 public:
  // Tries each address of `host`, a name or an IPv4 or IPv6 literal. Looking a name up takes as long as the
  // system's resolver allows.
  Socket(const std::string& host, std::uint16_t port, Deadline deadline);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  void send(ByteView bytes, Deadline deadline);
  // Fills all of `into`.
  void receive(std::span<char> into, Deadline deadline);

  // Non-blocking, for a caller with an event loop.
  int descriptor() const { return descriptor_; }
  // As HOST:PORT.
  const std::string& address() const { return address_; }

 private:
  std::string address_;
  int descriptor_;
};

}  // namespace daftar::client
