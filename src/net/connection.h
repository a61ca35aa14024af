#pragma once

#include <boost/asio/basic_stream_socket.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <chrono>
#include <memory>

#include "census.h"
#include "daftar/broker/call.h"
#include "daftar/net/tls_session.h"

namespace daftar::net {

// With its executor's own type, an operation costs no type erasure.
using Socket = boost::asio::basic_stream_socket<boost::asio::ip::tcp, boost::asio::io_context::executor_type>;

// A client that has been accepted.
struct Arrival {
  Socket socket;
  broker::Peer peer;
  Census::Seat seat;
  std::chrono::steady_clock::time_point deadline;  // For its TLS handshake and its login.
  std::unique_ptr<TlsSession> tls;
};

// Serves the client until it closes. Call it on the peer's loop, after any TLS handshake.
void serve_connection(Arrival arrival, broker::Services& services);

}  // namespace daftar::net
