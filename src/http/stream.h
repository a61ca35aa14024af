#pragma once

#include <array>
#include <boost/asio/ip/tcp.hpp>
#include <functional>
#include <memory>

#include "daftar/net/tls_session.h"

namespace daftar::http {

// A socket, through TLS if there is any. It does one thing at a time, and each `Done` must keep it alive.
class Stream {
 public:
  using Socket = boost::asio::ip::tcp::socket;
  using Done = std::function<void(bool succeeded)>;

  // `tls` may be null, and otherwise outlives it.
  Stream(Socket socket, net::TlsContext* tls) : socket_(std::move(socket)), context_(tls) {}

  // Adds at least one byte to `received`.
  void read(Done done);
  void write(Bytes bytes, Done done);
  // Ends our side, and is done when the client has ended its own. Closing with bytes unread would reset the
  // connection, and the client might never see what was written.
  void finish(Done done);
  void close();

  bool is_open() const { return socket_.is_open(); }
  // The client should have spoken TLS and did not, so it is read and written in the clear.
  bool lacks_tls() const { return context_ != nullptr && !session_; }

  Bytes received;
  std::string certified_user;  // Empty without a client certificate.
  std::string tls_fault;       // Why a read failed, if TLS was the cause.

 private:
  void take(ByteView bytes);
  void decrypt();
  void flush(Done done);
  void discard(Done done);

  Socket socket_;
  net::TlsContext* context_;
  std::unique_ptr<net::TlsSession> session_;
  bool has_spoken_ = false;
  bool shaken_ = false;
  std::array<char, kBlockSize> chunk_{};
  Bytes unsent_;
};

}  // namespace daftar::http
