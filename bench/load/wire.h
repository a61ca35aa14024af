#pragma once

#include <span>

#include "daftar/client/socket.h"
#include "target.h"

struct bio_st;

namespace daftar::load {

// A socket that never waits, and that makes few system calls under TLS too. Left to itself, OpenSSL would
// make one for each 16 KiB that it sends and two for each that it receives.
class Wire {
 public:
  explicit Wire(const Target& target);

  // As Socket's. Sent bytes may stay here until a flush.
  std::size_t send_some(ByteView bytes) { return socket_.send_some(bytes); }
  std::size_t receive_some(std::span<char> into) { return socket_.receive_some(into); }
  // Goes on until the socket would block.
  void flush();

  // Whether a read that leaves room shows that nothing more has come. TLS gives one record at a time.
  bool reads_are_greedy() const { return buffer_ == nullptr; }
  const client::Socket& socket() const { return socket_; }

 private:
  client::Socket socket_;
  bio_st* buffer_ = nullptr;  // The session owns it.
};

}  // namespace daftar::load
