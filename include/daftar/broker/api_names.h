#pragma once

#include <cstdint>
#include <string>

namespace daftar::broker {

// As Kafka spells it, or the key's digits if that API is not served.
std::string api_name(std::int16_t key);

}  // namespace daftar::broker
