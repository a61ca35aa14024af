#pragma once

#include <span>

#include "daftar/base/result.h"
#include "daftar/protocol/codec.h"

namespace daftar::load {

// The load speaks only each API's newest version, as current clients do.
template <class Request>
inline constexpr std::int16_t kVersion = Request::kSpec.versions.max;

// Stands in for a number in a Stencil until it is first stamped.
inline constexpr std::int32_t kMarkedIndex = 0x7e5a'7e5b;
inline constexpr Offset kMarkedOffset{0x7e5a'7e5b'7e5c'7e5d};

// A request that is encoded once, and then changed in place for each send.
class Stencil {
 public:
  template <class Request>
  explicit Stencil(const Request& request)
      : frame_(protocol::encode_request(request, kVersion<Request>, 0, "daftar-load").flatten()) {}
  Stencil(const Stencil&) = delete;
  Stencil& operator=(const Stencil&) = delete;

  // Where `bytes` next occur in the frame. Each search starts where the last one ended.
  std::span<char> find(ByteView bytes) {
    const std::size_t at = frame_.find(bytes, searched_);
    invariant(at != Bytes::npos, "a stencil holds what it was made from");
    searched_ = at + bytes.size();
    return {&frame_[at], bytes.size()};
  }

  template <Scalar T>
  char* find(T mark) {
    Bytes bytes;
    ByteWriter{bytes}.write(mark);
    return find(bytes).data();
  }

  ByteView with_correlation_id(std::int32_t id) {
    store_big_endian(&frame_[kCorrelationIdAt], id);
    return frame_;
  }

 private:
  static constexpr std::size_t kCorrelationIdAt = 8;  // After the size, the API key and the version.

  Bytes frame_;
  std::size_t searched_ = 0;
};

}  // namespace daftar::load
