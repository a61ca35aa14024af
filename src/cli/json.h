#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace daftar::cli {

using Json = nlohmann::ordered_json;

inline constexpr int kOneLine = -1;

// JSON lets DEL and the controls from U+0080 to U+009F stand as they are, and a terminal would obey them.
std::string with_controls_escaped(std::string json);

// Paths and messages need not be UTF-8, but JSON must be.
inline std::string dump(const Json& json, int indent = 2) {
  return with_controls_escaped(json.dump(indent, ' ', false, Json::error_handler_t::replace)) + '\n';
}

}  // namespace daftar::cli
