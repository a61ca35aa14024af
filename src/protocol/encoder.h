#pragma once

#include <bit>

#include "wire.h"

namespace daftar::protocol {

// Appends a message to a frame.
class Encoder : public Wire<Encoder> {
 public:
  // `frame` outlives the encoder.
  Encoder(Frame& frame, std::int16_t version, bool flexible)
      : Wire(version, flexible), frame_(frame), out_(frame.bytes) {}

  template <Scalar T>
  void field(T value) {
    out_.write(value);
  }
  void field(ErrorCode value) {
    if (frame_.error == ErrorCode::kNone) frame_.error = value;
    out_.write(value);
  }
  void field(bool value) { out_.write(static_cast<std::uint8_t>(value)); }
  void field(double value) { out_.write(std::bit_cast<std::uint64_t>(value)); }
  void field(const Uuid& value) { out_.uuid(value); }
  void field(const std::string& value) { text(value); }
  void field(const std::optional<std::string>& value);
  void field(const Slice& value);
  void field(const std::optional<Slice>& value);
  void bytes(ByteView value);
  void text(std::string_view value);

  template <class T>
  void field(const std::vector<T>& array) {
    length<std::int32_t>(std::ssize(array));
    for (const T& element : array) field(element);
  }

  template <class T>
  void field(const std::optional<std::vector<T>>& array) {
    array ? field(*array) : length<std::int32_t>(kNull);
  }

  template <class Struct>
  void field(const std::optional<Struct>& value) {
    field(value ? kPresentStruct : kNullStruct);
    if (value) field(*value);
  }

  template <class Struct>
    requires std::is_class_v<Struct>
  void field(const Struct& value) {
    Struct::fields(*this, value);
    if (!flexible()) return;
    if constexpr (Tagged<const Struct, TagWriter>) {
      TagWriter tags{version()};
      Struct::tags(tags, value);
      out_.unsigned_varint(tags.count);
      out_.put(tags.bytes);
    } else {
      no_tags();
    }
  }

  template <class T>
  void nullable_since(std::int16_t first, const std::optional<T>& value) {
    value || version() >= first ? field(value) : field(T{});
  }

  void no_tags() { out_.unsigned_varint(0); }

 private:
  // Gathers a struct's tagged fields, whose count and sizes go before them.
  struct TagWriter {
    std::int16_t version;
    std::uint64_t count = 0;
    Bytes bytes;

    template <class T>
    void tag(std::uint64_t number, const std::vector<T>& array) {
      if (!array.empty()) add(number, array);
    }
    template <class T>
    void tag(std::uint64_t number, const std::optional<T>& value) {
      if (value) add(number, *value);
    }

    void add(std::uint64_t number, const auto& value) {
      Frame content;
      Encoder{content, version, true}.field(value);
      ByteWriter out{bytes};
      out.unsigned_varint(number);
      out.unsigned_varint(content.size());
      out.put(content.flatten());
      ++count;
    }
  };

  // `Classic` is its type in versions that are not flexible.
  template <class Classic>
  void length(std::int64_t value) {
    flexible() ? out_.unsigned_varint(static_cast<std::uint64_t>(value + 1))
               : out_.write(static_cast<Classic>(value));
  }

  Frame& frame_;
  ByteWriter out_;
};

// A frame that holds its header, up to any tagged fields, after room for its size.
Frame begin_request(const RequestHeader& header);
Frame begin_response(std::int32_t correlation_id);
// Fills in the size.
void finish(Frame& frame);

}  // namespace daftar::protocol
