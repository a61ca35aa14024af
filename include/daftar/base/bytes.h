#pragma once

#include <boost/endian/conversion.hpp>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "daftar/base/ids.h"

// Big-endian integers and varints over plain bytes: the ground of the wire, record and disk formats.
namespace daftar {

using Bytes = std::string;
using ByteView = std::string_view;

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;
inline constexpr std::size_t kGiB = 1024 * kMiB;

// An integer, or a strong id around one.
template <class T>
concept Scalar = (std::is_integral_v<T> || std::is_enum_v<T>) && !std::is_same_v<T, bool>;

template <Scalar T>
T load_big_endian(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return boost::endian::big_to_native(value);
}

template <Scalar T>
void store_big_endian(char* to, T value) {
  value = boost::endian::native_to_big(value);
  std::memcpy(to, &value, sizeof value);
}

// CRC-32C of `bytes`, continuing from the CRC of whatever came before them.
std::uint32_t crc32c(ByteView bytes, std::uint32_t before = 0);

// Bytes that are not what their format requires.
class Malformed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A cursor over bytes that it does not own. Every read throws Malformed rather than pass the end.
class ByteReader {
 public:
  explicit ByteReader(ByteView bytes) : rest_(bytes) {}

  ByteView rest() const { return rest_; }
  bool done() const { return rest_.empty(); }

  ByteView take(std::size_t count) {
    if (count > rest_.size()) [[unlikely]] {
      throw_short(count, rest_.size());
    }
    const ByteView taken{rest_.data(), count};
    rest_.remove_prefix(count);
    return taken;
  }

  template <Scalar T>
  T read() {
    return load_big_endian<T>(take(sizeof(T)).data());
  }

  Uuid uuid() {
    Uuid id;
    take(id.bytes.size()).copy(id.bytes.data(), id.bytes.size());
    return id;
  }

  // Bytes that follow their 32-bit length.
  ByteView sized() { return take(read<std::uint32_t>()); }

  std::uint64_t unsigned_varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = read<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    throw Malformed("a varint is longer than ten bytes");
  }

  // Zigzag-encoded, as inside records.
  std::int64_t varint() {
    const std::uint64_t zigzag = unsigned_varint();
    return static_cast<std::int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
  }

 private:
  [[noreturn]] static void throw_short(std::size_t wanted, std::size_t left);

  ByteView rest_;
};

// Appends to bytes that it does not own; the mirror of ByteReader.
class ByteWriter {
 public:
  explicit ByteWriter(Bytes& out) : out_(out) {}

  void put(ByteView bytes) { out_.append(bytes); }

  template <Scalar T>
  void write(T value) {
    std::array<char, sizeof(T)> bytes;
    store_big_endian(bytes.data(), value);
    out_.append(bytes.data(), bytes.size());
  }

  void uuid(const Uuid& id) { out_.append(id.bytes.data(), id.bytes.size()); }

  void sized(ByteView bytes) {
    write(static_cast<std::uint32_t>(bytes.size()));
    put(bytes);
  }

  void unsigned_varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) out_.push_back(static_cast<char>(value | 0x80));
    out_.push_back(static_cast<char>(value));
  }

  void varint(std::int64_t value) {
    unsigned_varint((static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63));
  }

 private:
  Bytes& out_;
};

}  // namespace daftar
