#include "daftar/base/ids.h"

#include <algorithm>
#include <boost/beast/core/detail/base64.hpp>

#include "daftar/base/bytes.h"
#include "daftar/base/environment.h"

namespace daftar {

std::string to_string(const Uuid& id) {
  namespace base64 = boost::beast::detail::base64;
  std::string text(base64::encoded_size(id.bytes.size()), '\0');
  base64::encode(text.data(), id.bytes.data(), id.bytes.size());
  std::erase(text, '=');
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

Uuid Random::uuid() {
  Uuid id;
  do {
    store_big_endian(id.bytes.data(), next());
    store_big_endian(id.bytes.data() + sizeof(std::uint64_t), next());
  } while (!id || to_string(id).starts_with('-'));
  return id;
}

}  // namespace daftar
