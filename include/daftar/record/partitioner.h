#pragma once

#include <cstdint>

#include "daftar/base/bytes.h"

namespace daftar::record {

// Where the Java client and kafkajs send a key, of one or more partitions.
std::int32_t partition_of(ByteView key, std::int32_t partitions);

}  // namespace daftar::record
