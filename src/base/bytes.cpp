#include "daftar/base/bytes.h"

#include <fmt/core.h>
#include <isa-l/crc.h>

#include <limits>

#include "daftar/base/result.h"

namespace daftar {

std::uint32_t crc32c(ByteView bytes, std::uint32_t before) {
  invariant(bytes.size() <= std::numeric_limits<int>::max(), "nothing checksummed is as long as 2 GiB");
  // ISA-L only reads the bytes, and leaves both inversions to its caller.
  auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
  return ~crc32_iscsi(data, static_cast<int>(bytes.size()), ~before);
}

void ByteReader::throw_short(std::size_t wanted, std::size_t left) {
  throw Malformed(fmt::format("a field needs {} bytes where {} are left", wanted, left));
}

}  // namespace daftar
