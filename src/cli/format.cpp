#include "format.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/hex.hpp>
#include <charconv>

#include "daftar/security/crypto.h"
#include "failure.h"

namespace daftar::cli {
namespace {

std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base) {
  std::uint64_t number = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number, base);
  return error == std::errc{} && stop == text.end() ? std::optional{number} : std::nullopt;
}

// `rest` starts after the backslash.
char take_escape(std::string_view& rest) {
  constexpr std::string_view kLetters = "nrt\\";
  constexpr std::string_view kMeanings = "\n\r\t\\";
  if (const std::size_t known = rest.empty() ? std::string_view::npos : kLetters.find(rest[0]);
      known != std::string_view::npos) {
    rest.remove_prefix(1);
    return kMeanings[known];
  }
  const auto byte =
      rest.starts_with('x') && rest.size() >= 3 ? parse_unsigned(rest.substr(1, 2), 16) : std::nullopt;
  if (!byte) throw Misuse(R"(in a format, a backslash begins \n, \r, \t, \\ or \xNN)");
  rest.remove_prefix(3);
  return static_cast<char>(*byte);
}

// `rest` starts at an opening brace.
std::string take_braces(std::string_view& rest) {
  int depth = 0;
  for (std::size_t at = 0; at < rest.size(); ++at) {
    if (rest[at] == '%') {
      ++at;
    } else if (rest[at] == '{') {
      ++depth;
    } else if (rest[at] == '}' && --depth == 0) {
      return std::string{std::exchange(rest, rest.substr(at + 1)).substr(1, at - 1)};
    }
  }
  throw Misuse("the format has a { that is not closed; a brace right after a field is written %{");
}

}  // namespace

void Token::reject(std::string_view why) const {
  throw Misuse(
      fmt::format("in the format, %{}{} {}", field, text.empty() ? "" : fmt::format("{{{}}}", text), why));
}

std::vector<Token> tokenize(std::string_view format) {
  std::vector<Token> tokens;
  const auto take = [&] { return std::exchange(format, format.substr(1))[0]; };
  while (!format.empty()) {
    char letter = take();
    if (letter == '\\') {
      letter = take_escape(format);
    } else if (letter == '%') {
      if (format.empty()) throw Misuse("the format ends in %; a percent sign is written %%");
      letter = take();
      if (letter != '%' && letter != '{' && letter != '}') {
        tokens.push_back({letter, format.starts_with('{') ? take_braces(format) : ""});
        continue;
      }
    }
    if (tokens.empty() || tokens.back().field != 0) tokens.emplace_back();
    tokens.back().text += letter;
  }
  return tokens;
}

NumberStyle::NumberStyle(const Token& token, std::string_view name) {
  if (name.empty() || name == "ascii" || name == "number") return;
  if (name == "bool") {
    kind_ = Kind::kBool;
    return;
  }
  if (name == "byte") name = "big8";
  for (const auto& [prefix, kind] :
       {std::pair{"hex", Kind::kHex}, {"big", Kind::kBig}, {"little", Kind::kLittle}}) {
    for (const std::size_t bits : {4U, 8U, 16U, 32U, 64U}) {
      kind_ = kind;
      width_ = bits / (kind == Kind::kHex ? 4 : 8);
      if (width_ > 0 && name == fmt::format("{}{}", prefix, bits)) return;
    }
  }
  token.reject("is not a way to write a number, such as ascii, hex32, big16, little64 or byte");
}

void NumberStyle::write(std::int64_t number, std::string& out) const {
  if (kind_ == Kind::kDecimal) {
    const fmt::format_int digits{number};
    out.append(digits.data(), digits.size());
  } else if (kind_ == Kind::kBool) {
    out += number != 0 ? "true" : "false";
  }
  for (std::size_t i = 0; i < width_; ++i) {
    const std::size_t place = kind_ == Kind::kLittle ? i : width_ - 1 - i;
    out += kind_ == Kind::kHex ? "0123456789abcdef"[number >> (4 * place) & 0xf]
                               : static_cast<char>(number >> (8 * place));
  }
}

std::optional<std::uint64_t> NumberStyle::read(ByteView text) const {
  if (kind_ != Kind::kBig && kind_ != Kind::kLittle)
    return parse_unsigned(text, kind_ == Kind::kHex ? 16 : 10);
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    number = number << 8 | static_cast<unsigned char>(text[kind_ == Kind::kBig ? i : text.size() - 1 - i]);
  }
  return number;
}

TextStyle::TextStyle(const Token& token) {
  constexpr std::array<std::string_view, 4> kNames{"", "hex", "base64", "base64raw"};
  const auto found = std::ranges::find(kNames, token.text);
  if (found == kNames.end()) token.reject("is none of hex, base64 and base64raw");
  kind_ = static_cast<Kind>(found - kNames.begin());
}

void TextStyle::write(ByteView bytes, std::string& out) const {
  if (kind_ == Kind::kRaw) {
    out += bytes;
  } else if (kind_ == Kind::kHex) {
    boost::algorithm::hex_lower(bytes.begin(), bytes.end(), std::back_inserter(out));
  } else {
    const std::string text = security::to_base64(bytes);
    out.append(text, 0, kind_ == Kind::kBase64 ? text.size() : text.find('='));
  }
}

bool TextStyle::read(ByteView text, Bytes& into) const {
  if (kind_ == Kind::kRaw) {
    into.assign(text);
    return true;
  }
  into.clear();
  if (kind_ == Kind::kHex) {
    try {
      boost::algorithm::unhex(text.begin(), text.end(), std::back_inserter(into));
      return true;
    } catch (const boost::algorithm::hex_decode_error&) {
      return false;
    }
  }
  std::string padded{text};
  if (kind_ == Kind::kUnpaddedBase64) padded.append((4 - text.size() % 4) % 4, '=');
  const std::optional<Bytes> bytes = security::from_base64(padded);
  if (bytes) into = *bytes;
  return bytes.has_value();
}

}  // namespace daftar::cli
