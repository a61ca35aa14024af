#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace daftar::cli {

using Json = nlohmann::ordered_json;

inline constexpr int kOneLine = -1;

// Paths and messages need not be UTF-8, but JSON must be.
inline std::string dump(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace daftar::cli
