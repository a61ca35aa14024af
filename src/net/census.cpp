#include "census.h"

#include <utility>

#include "daftar/base/address_range.h"

namespace daftar::net {
namespace {

std::int32_t limit_for(const std::string& address, const config::BrokerConfig& config) {
  for (const auto& [range, limit] : config.address_limits) {
    const std::optional<AddressRange> parsed = AddressRange::parse(address);
    if (parsed && AddressRange::parse(range).value().contains(*parsed)) return limit;
  }
  return config.max_connections_per_ip;
}

}  // namespace

Result<Census::Seat> Census::admit(const std::string& address, const config::BrokerConfig& config) {
  constexpr ErrorCode kFull = ErrorCode::kPolicyViolation;
  const std::int32_t limit = limit_for(address, config);
  const auto counts = counts_.lock();
  if (counts->all >= most_) return refuse(kFull, "{} are open, which is all that `ulimit -n` allows", counts->all);
  if (std::cmp_greater_equal(counts->all, config.max_connections)) {
    return refuse(kFull, "{} are open, which is all that max.connections allows", counts->all);
  }
  const auto found = counts->by_address.find(address);
  if (const std::int32_t open = found == counts->by_address.end() ? 0 : found->second; open >= limit) {
    return refuse(kFull, "{} are open from {}, which is all that max.connections.per.ip allows", open, address);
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
