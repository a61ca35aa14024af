#include "text.h"

#include <fmt/core.h>

#include <boost/locale/utf.hpp>

namespace daftar::http {

std::size_t utf8_prefix(std::string_view bytes) {
  namespace utf = boost::locale::utf;
  for (auto next = bytes.begin(); next != bytes.end();) {
    const auto start = next;
    const utf::code_point point = utf::utf_traits<char>::decode(next, bytes.end());
    if (point == utf::illegal || point == utf::incomplete)
      return static_cast<std::size_t>(start - bytes.begin());
  }
  return bytes.size();
}

std::string shown(std::string_view name) {
  if (!name.starts_with('"') && utf8_prefix(name) == name.size()) return std::string{name};
  std::string quoted = "\"";
  for (const char byte : name) {
    const bool plain = byte >= ' ' && byte <= '~' && byte != '\\';
    quoted += plain ? std::string{byte} : fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
  }
  return quoted + '"';
}

}  // namespace daftar::http
