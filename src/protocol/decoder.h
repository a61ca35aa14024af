#pragma once

#include <algorithm>
#include <bit>
#include <utility>

#include "wire.h"

namespace daftar::protocol {

// Fills a message from bytes that may be hostile. Memory grows with the bytes read, never with a length that
// they merely announce.
class Decoder : public Wire<Decoder> {
 public:
  // `in` and `owner` outlive the decoder.
  Decoder(ByteReader& in, std::int16_t version, bool flexible, const Buffer& owner)
      : Wire(version, flexible), in_(in), owner_(owner) {}

  template <Scalar T>
  void field(T& value) {
    value = in_.read<T>();
  }
  void field(bool& value) { value = in_.read<std::uint8_t>() != 0; }
  void field(double& value) { value = std::bit_cast<double>(in_.read<std::uint64_t>()); }
  void field(Uuid& value) { value = in_.uuid(); }
  void field(std::string& value);
  void field(std::optional<std::string>& value);
  void field(Slice& value);
  void field(std::optional<Slice>& value);
  void bytes(Bytes& value);

  template <class T>
  void field(std::vector<T>& array) {
    elements(array, required(length<std::int32_t>()));
  }

  template <class T>
  void field(std::optional<std::vector<T>>& array) {
    const std::int64_t count = length<std::int32_t>();
    if (count < 0) return array.reset();
    elements(array.emplace(), static_cast<std::size_t>(count));
  }

  template <class Struct>
  void field(std::optional<Struct>& value) {
    in_.read<std::int8_t>() < 0 ? value.reset() : field(value.emplace(Struct{}));
  }

  template <class Struct>
    requires std::is_class_v<Struct>
  void field(Struct& value) {
    Struct::fields(*this, value);
    if (!flexible()) return;
    if constexpr (Tagged<Struct, TagReader>) {
      read_tags(value);
    } else {
      skip_tags();
    }
  }

  template <class T>
  void nullable_since(std::int16_t first, std::optional<T>& value) {
    version() >= first ? field(value) : field(value.emplace());
  }

  void skip_tags() {
    for (std::uint64_t left = in_.unsigned_varint(); left > 0; --left) {
      in_.unsigned_varint();
      in_.take(in_.unsigned_varint());
    }
  }

 private:
  // Offers one tagged field to a struct's `tags`.
  struct TagReader {
    Decoder& decoder;
    std::uint64_t number;

    template <class T>
    void tag(std::uint64_t wanted, std::vector<T>& array) {
      if (wanted == number) decoder.field(array);
    }
    template <class T>
    void tag(std::uint64_t wanted, std::optional<T>& value) {
      if (wanted == number) decoder.field(value.emplace());
    }
  };

  // Arrays longer than this grow as their elements arrive.
  static constexpr std::size_t kMostReserved = 1024;

  // Negative for null. `Classic` is its type in versions that are not flexible.
  template <class Classic>
  std::int64_t length() {
    if (!flexible()) return in_.read<Classic>();
    const std::uint64_t plus_one = in_.unsigned_varint();
    return static_cast<std::int64_t>(std::min(plus_one, std::uint64_t{INT64_MAX})) - 1;
  }

  static std::size_t required(std::int64_t length) {
    if (length < 0) [[unlikely]] {
      throw_null();
    }
    return static_cast<std::size_t>(length);
  }
  [[noreturn]] static void throw_null();

  ByteView text(std::size_t size);
  void admit_elements(std::size_t count);

  template <class T>
  void elements(std::vector<T>& array, std::size_t count) {
    admit_elements(count);
    array.clear();  // A tag may come twice.
    array.reserve(std::min(count, kMostReserved));
    for (; count > 0; --count) field(array.emplace_back());
  }

  template <class Struct>
  void read_tags(Struct& value) {
    for (std::uint64_t left = in_.unsigned_varint(); left > 0; --left) {
      TagReader reader{*this, in_.unsigned_varint()};
      const ByteView content = in_.take(in_.unsigned_varint());
      const ByteReader after = std::exchange(in_, ByteReader{content});
      Struct::tags(reader, value);
      in_ = after;
    }
  }

  ByteReader& in_;
  const Buffer& owner_;
  std::size_t elements_left_ = kMaxElements;
};

}  // namespace daftar::protocol
