#include <arpa/inet.h>

#include <algorithm>
#include <cctype>

#include "daftar/config/server_config.h"
#include "daftar/config/text.h"
#include "numbers.h"

namespace daftar::config {
namespace {

constexpr std::size_t kLongestHostName = 253;

bool is_address(int family, const std::string& host) {
  in6_addr parsed{};
  return host.find('\0') == std::string::npos && inet_pton(family, host.c_str(), &parsed) == 1;
}

bool is_name_or_ipv4(const std::string& host) {
  if (host.find_first_not_of("0123456789.") == std::string::npos) return is_address(AF_INET, host);
  return host.size() <= kLongestHostName && std::ranges::all_of(host, [](unsigned char letter) {
           return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
         });
}

}  // namespace

Result<Endpoint> parse_endpoint(std::string_view text) {
  text = trim(text);
  const auto bad = [&](std::string_view why) {
    return refuse(ErrorCode::kInvalidConfig, "{} is not HOST:PORT: {}", quote(text), why);
  };
  if (text.find("://") != std::string_view::npos) return bad("leave out the part up to ://");
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || colon == 0) return bad("give both, as in 127.0.0.1:9092");
  const auto port = parse_number<std::uint16_t>(text.substr(colon + 1));
  if (!port) return bad("the port must be a number up to 65535");

  std::string host{text.substr(0, colon)};
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (bracketed ? !is_address(AF_INET6, host) : !is_name_or_ipv4(host)) {
    return bad("the host must be a name, an IPv4 address, or an IPv6 address in brackets");
  }
  return Endpoint{std::move(host), *port};
}

std::string to_string(const Endpoint& endpoint) {
  const bool ipv6 = endpoint.host.find(':') != std::string::npos;
  return ipv6 ? fmt::format("[{}]:{}", endpoint.host, endpoint.port)
              : fmt::format("{}:{}", endpoint.host, endpoint.port);
}

}  // namespace daftar::config
