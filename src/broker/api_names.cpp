#include "daftar/broker/api_names.h"

#include <algorithm>

#include "dispatch.h"

namespace daftar::broker {

std::string api_name(std::int16_t key) {
  const std::span<const protocol::ApiSpec> served = served_apis();
  const auto found = std::ranges::find(served, protocol::ApiKey{key}, &protocol::ApiSpec::key);
  return found != served.end() ? std::string{found->name} : std::to_string(key);
}

}  // namespace daftar::broker
