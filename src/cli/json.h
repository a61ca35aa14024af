#pragma once

#include <nlohmann/json.hpp>
#include <ostream>

namespace daftar::cli {

using Json = nlohmann::ordered_json;

// Paths and messages need not be UTF-8, but JSON must be.
inline void print(std::ostream& out, const Json& json) {
  out << json.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

}  // namespace daftar::cli
