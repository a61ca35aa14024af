#pragma once

#include "decoder.h"
#include "encoder.h"

// The bodies of codec.h's templates. They are compiled here, once, and not by their users.
namespace daftar::protocol {

// A client reads the ApiVersions reply before it knows which versions it may use, so that header never
// changes.
constexpr bool response_header_has_tags(const ApiSpec& spec, std::int16_t version) {
  return spec.flexible(version) && spec.key != ApiKey::kApiVersions;
}

template <class Message>
Message decode(Decoder decoder, bool header_has_tags) {
  if (header_has_tags) decoder.skip_tags();
  Message message;
  decoder(message);
  return message;
}

template <class Message>
Frame encode(Frame frame, const Message& message, std::int16_t version, bool flexible, bool header_has_tags) {
  Encoder encoder{frame, version, flexible};
  if (header_has_tags) encoder.no_tags();
  encoder(message);
  finish(frame);
  return frame;
}

template <class Request>
Request decode_request(ByteReader& in, std::int16_t version) {
  const bool flexible = Request::kSpec.flexible(version);
  const Buffer no_owner;
  return decode<Request>({in, version, flexible, no_owner}, flexible);
}

template <class Request>
typename Request::Response decode_response(ByteReader& in, std::int16_t version, const Buffer& owner) {
  return decode<typename Request::Response>({in, version, Request::kSpec.flexible(version), owner},
                                            response_header_has_tags(Request::kSpec, version));
}

template <class Request>
Frame encode_request(const Request& request, std::int16_t version, std::int32_t correlation_id,
                     std::string_view client_id) {
  const bool flexible = Request::kSpec.flexible(version);
  return encode(begin_request({Request::kSpec.key, version, correlation_id, client_id}), request, version,
                flexible, flexible);
}

template <class Request>
Frame encode_response(const typename Request::Response& response, std::int16_t version,
                      std::int32_t correlation_id) {
  return encode(begin_response(correlation_id), response, version, Request::kSpec.flexible(version),
                response_header_has_tags(Request::kSpec, version));
}

}  // namespace daftar::protocol

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define DAFTAR_INSTANTIATE_CODEC(Request)                                                               \
  template Request decode_request<Request>(ByteReader&, std::int16_t);                                  \
  template Request::Response decode_response<Request>(ByteReader&, std::int16_t, const Buffer&);        \
  template Frame encode_request<Request>(const Request&, std::int16_t, std::int32_t, std::string_view); \
  template Frame encode_response<Request>(const Request::Response&, std::int16_t, std::int32_t)
// NOLINTEND(bugprone-macro-parentheses)
