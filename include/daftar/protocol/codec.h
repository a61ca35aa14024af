#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "daftar/base/buffer.h"
#include "daftar/protocol/message.h"

// Messages to bytes and back. The templates are instantiated in src/protocol, once for each API.
//
// A reader starts after a frame's size prefix; an encoded frame includes it. `version` must be one of
// `Request::kSpec.versions`. Decoding throws Malformed, and like Kafka ignores bytes after the last field.
// Encoding throws std::length_error if the frame would pass the 2 GiB that its prefix can announce.
namespace daftar::protocol {

// A longer string is refused when decoding, in flexible versions too, so whatever one request stored fits the
// 16-bit length of any later reply. When encoding it is cut short, which can only befall an error message.
inline constexpr std::size_t kMaxStringSize = 32767;

// Over all the arrays of one decoded message. An element can be a hundred times larger in memory than on the
// wire, so the frame's size alone is no bound.
inline constexpr std::size_t kMaxElements = 1'000'000;

struct RequestHeader {
  ApiKey key{};
  std::int16_t version = 0;
  std::int32_t correlation_id = 0;
  std::string_view client_id;  // A view into the frame. Null reads as empty.
};

// Reads through the client id, which is as far as all versions agree.
RequestHeader read_request_header(ByteReader& in);

// Continues where read_request_header stopped. Records in the result are views into the frame.
template <class Request>
Request decode_request(ByteReader& in, std::int16_t version);

// Large records that have an owner are spliced into the frame; all others are copied.
template <class Request>
Frame encode_response(const typename Request::Response& response, std::int16_t version,
                      std::int32_t correlation_id);

template <class Request>
Frame encode_request(const Request& request, std::int16_t version, std::int32_t correlation_id,
                     std::string_view client_id);

// Continues after the correlation id, which begins every response. Records in the result are views into the
// frame, and share `owner` if the frame has one.
template <class Request>
typename Request::Response decode_response(ByteReader& in, std::int16_t version, const Buffer& owner = {});

}  // namespace daftar::protocol
