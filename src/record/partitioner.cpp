#include "daftar/record/partitioner.h"

namespace daftar::record {
namespace {

// 32-bit MurmurHash2 with Kafka's seed. Debian has no C or C++ library of it.
std::uint32_t murmur2(ByteView bytes) {
  constexpr std::uint32_t kSeed = 0x9747b28c;
  constexpr std::uint32_t kMixer = 0x5bd1e995;
  const auto little_endian = [](ByteView word) {
    std::uint32_t value = 0;
    std::memcpy(&value, word.data(), word.size());
    return boost::endian::little_to_native(value);
  };

  std::uint32_t hash = kSeed ^ static_cast<std::uint32_t>(bytes.size());
  for (; bytes.size() >= 4; bytes.remove_prefix(4)) {
    const std::uint32_t word = little_endian({bytes.data(), 4}) * kMixer;
    hash = (hash * kMixer) ^ ((word ^ (word >> 24)) * kMixer);
  }
  if (!bytes.empty()) hash = (hash ^ little_endian(bytes)) * kMixer;
  hash = (hash ^ (hash >> 13)) * kMixer;
  return hash ^ (hash >> 15);
}

}  // namespace

std::int32_t partition_of(ByteView key, std::int32_t partitions) {
  return static_cast<std::int32_t>(murmur2(key) & INT32_MAX) % partitions;
}

}  // namespace daftar::record
