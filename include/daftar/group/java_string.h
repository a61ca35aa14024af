#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// Kafka defines a few things by Java's strings, which are UTF-16. These take UTF-8, and read a malformed
// sequence as U+FFFD.
namespace daftar::group {

// String.hashCode.
std::int32_t java_hash(std::string_view text);
// String.length.
std::size_t java_length(std::string_view text);

}  // namespace daftar::group
