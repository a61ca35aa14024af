#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// Kafka defines a few things by Java's strings, which are UTF-16. These take UTF-8, and read a malformed
// sequence as U+FFFD.
namespace daftar::group {

// String.hashCode.
std::int32_t java_hash(std::string_view text);
// The partition of an internal topic, of so many, in which Kafka keeps a group or a transactional id.
std::size_t shard_of(std::string_view key, std::size_t shards);
// String.length.
std::size_t java_length(std::string_view text);

}  // namespace daftar::group
