#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daftar/base/bytes.h"

// The format strings of `topic produce` and `topic consume`. What cannot be read of one throws Misuse.
namespace daftar::cli {

// Literal text with its escapes resolved, or a field such as `%v{hex}`.
struct Token {
  char field = 0;    // Zero for literal text.
  std::string text;  // For a field, what its braces hold.

  [[noreturn]] void reject(std::string_view why) const;
};
std::vector<Token> tokenize(std::string_view format);

class NumberStyle {
 public:
  // Decimal, or as in `hex32`, `big16`, `little64`, `byte` and `bool`.
  NumberStyle(const Token& token, std::string_view name);

  void write(std::int64_t number, std::string& out) const;
  // The bytes that a number takes, or zero if that varies.
  std::size_t width() const { return width_; }
  std::optional<std::uint64_t> read(ByteView text) const;

 private:
  enum class Kind { kDecimal, kHex, kBig, kLittle, kBool };

  Kind kind_ = Kind::kDecimal;
  std::size_t width_ = 0;
};

class TextStyle {
 public:
  // As it is, or `hex`, `base64` or `base64raw`.
  explicit TextStyle(const Token& token);

  void write(ByteView bytes, std::string& out) const;
  // False if the text is not in this style.
  bool read(ByteView text, Bytes& into) const;

 private:
  enum class Kind { kRaw, kHex, kBase64, kUnpaddedBase64 };

  Kind kind_ = Kind::kRaw;
};

}  // namespace daftar::cli
