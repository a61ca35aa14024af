#include "daftar/record/batch.h"

#include <array>

#include "layout.h"

namespace daftar::record {
namespace {

// Calls `visit(field, position)` for each field, in the order of the format.
void for_each_field(auto& header, const auto& visit) {
  const auto visit_all = [&](auto&... fields) {
    static_assert((sizeof fields + ...) == BatchHeader::kSize);
    std::size_t position = 0;
    ((visit(fields, position), position += sizeof fields), ...);
  };
  visit_all(header.base_offset, header.length, header.leader_epoch, header.magic, header.crc,
            header.attributes, header.last_offset_delta, header.base_timestamp, header.max_timestamp,
            header.producer, header.producer_epoch, header.base_sequence, header.record_count);
}

}  // namespace

BatchHeader BatchHeader::read(const char* from) {
  BatchHeader header;
  for_each_field(header, [from]<class T>(T& field, std::size_t position) {
    field = load_big_endian<T>(from + position);
  });
  return header;
}

void BatchHeader::write(char* to) const {
  for_each_field(*this, [to](auto field, std::size_t position) { store_big_endian(to + position, field); });
}

bool crc_holds(ByteView whole) {
  if (whole.size() < BatchHeader::kSize) return false;
  const auto stated =
      load_big_endian<std::uint32_t>(whole.data() + BatchHeader::kCrcEnd - sizeof(std::uint32_t));
  return stated == crc32c(whole.substr(BatchHeader::kCrcEnd));
}

void seal(BatchHeader& header, ByteView body) {
  header.length = static_cast<std::int32_t>(BatchHeader::kSize - BatchHeader::kLengthEnd + body.size());
  std::array<char, BatchHeader::kSize> bytes;
  header.write(bytes.data());
  header.crc = crc32c(body, crc32c(ByteView{bytes.data(), bytes.size()}.substr(BatchHeader::kCrcEnd)));
}

}  // namespace daftar::record
