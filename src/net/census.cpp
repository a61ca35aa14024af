#include "census.h"

#include <algorithm>
#include <utility>

#include "daftar/base/address_range.h"
#include "daftar/config/server_config.h"

namespace daftar::net {
namespace {

constexpr std::int32_t kSparedForLoopback = 10;

std::int32_t limit_for(const std::string& address, const config::BrokerConfig& config) {
  for (const auto& [range, limit] : config.address_limits) {
    const std::optional<AddressRange> parsed = AddressRange::parse(address);
    if (parsed && AddressRange::parse(range).value().contains(*parsed)) return limit;
  }
  return config.max_connections_per_ip;
}

}  // namespace

Result<Census::Seat> Census::admit(const std::string& address, const config::BrokerConfig& config,
                                   const config::BrokerConfig& at_start) {
  constexpr ErrorCode kFull = ErrorCode::kPolicyViolation;
  const std::int32_t spared = config::Endpoint{address}.is_loopback() ? kSparedForLoopback : 0;
  const std::int32_t limit =
      std::max(limit_for(address, config), std::min(spared, limit_for(address, at_start)));
  const std::int32_t limit_of_all =
      std::max(config.max_connections, std::min(spared, at_start.max_connections));
  const auto counts = counts_.lock();
  if (counts->all >= most_)
    return refuse(kFull, "{} are open, which is all that `ulimit -n` allows", counts->all);
  if (std::cmp_greater_equal(counts->all, limit_of_all)) {
    return refuse(kFull, "{} are open, which is all that max.connections allows", counts->all);
  }
  const auto found = counts->by_address.find(address);
  if (const std::int32_t open = found == counts->by_address.end() ? 0 : found->second; open >= limit) {
    return refuse(kFull, "{} are open from {}, which is all that max.connections.per.ip allows", open,
                  address);
  }
  ++counts->all;
  ++counts->by_address[address];
  return Seat{this, [self = shared_from_this(), address](const Census*) { self->leave(address); }};
}

void Census::leave(const std::string& address) {
  const auto counts = counts_.lock();
  --counts->all;
  if (--counts->by_address[address] == 0) counts->by_address.erase(address);
}

}  // namespace daftar::net
