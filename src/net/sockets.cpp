#include "daftar/net/sockets.h"

#include <fmt/core.h>

#include <algorithm>

namespace daftar::net {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

// A name with addresses of both kinds is bound at its IPv4 one, which every client tries.
tcp::endpoint resolve(asio::io_context& context, const config::Endpoint& endpoint) {
  const auto found = tcp::resolver{context}.resolve(endpoint.host, std::to_string(endpoint.port),
                                                    tcp::resolver::passive | tcp::resolver::numeric_service);
  const auto v4 = std::find_if(found.begin(), found.end(),
                               [](const auto& each) { return each.endpoint().address().is_v4(); });
  return v4 != found.end() ? v4->endpoint() : found.begin()->endpoint();
}

}  // namespace

tcp::acceptor listen_on(asio::io_context& context, const config::Endpoint& endpoint) {
  try {
    return tcp::acceptor{context, resolve(context, endpoint)};
  } catch (const boost::system::system_error& error) {
    const bool taken = error.code() == asio::error::address_in_use;
    throw std::runtime_error(
        fmt::format("cannot listen on {}: {}{}", config::to_string(endpoint), error.code().message(),
                    taken ? "; stop the program that has the port, or choose another" : ""));
  }
}

std::string text_of(const asio::ip::address& address) {
  if (!address.is_v6() || !address.to_v6().is_v4_mapped()) return address.to_string();
  return asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6()).to_string();
}

}  // namespace daftar::net
