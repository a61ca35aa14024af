#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <string>

#include "daftar/config/server_config.h"

// What every listening socket needs, whatever it speaks.
namespace daftar::net {

// Throws std::runtime_error with one line that says why it cannot.
boost::asio::ip::tcp::acceptor listen_on(boost::asio::io_context& context, const config::Endpoint& endpoint);

// An IPv4 client of an IPv6 socket is shown, and told of us, in the form that it used.
std::string text_of(const boost::asio::ip::address& address);

}  // namespace daftar::net
