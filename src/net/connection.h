#pragma once

#include <atomic>
#include <boost/asio/basic_stream_socket.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <memory>

#include "daftar/broker/call.h"

namespace daftar::net {

// With its executor's own type, an operation costs no type erasure.
using Socket = boost::asio::basic_stream_socket<boost::asio::ip::tcp, boost::asio::io_context::executor_type>;

struct ConnectionCensus {
  std::atomic<std::size_t> open = 0;
  std::atomic<bool> draining = false;
};

// Serves the socket until it closes. Call it on the peer's loop, with the connection already counted as open.
void serve_connection(Socket socket, broker::Peer peer, broker::Services& services,
                      std::shared_ptr<ConnectionCensus> census);

}  // namespace daftar::net
