#pragma once

#include <gmock/gmock.h>

#include <array>
#include <random>

#include "daftar/record/builder.h"
#include "daftar/record/check.h"

namespace daftar::record::samples {

inline constexpr Timestamp kNow = 1'800'000'000'000;
inline constexpr std::array kCodecs{Codec::kNone, Codec::kGzip, Codec::kSnappy, Codec::kLz4, Codec::kZstd};

inline std::string name_of(Codec codec) {
  return std::array{"none", "gzip", "snappy", "lz4", "zstd"}.at(raw(codec));
}

inline std::string case_name(const ::testing::TestParamInfo<Codec>& info) { return name_of(info.param); }

// A batch of exactly this body, with a true length and CRC whatever else is wrong with it.
inline Bytes sealed(BatchHeader header, ByteView body) {
  Bytes whole(BatchHeader::kSize, '\0');
  whole.append(body);
  header.length = static_cast<std::int32_t>(whole.size() - BatchHeader::kLengthEnd);
  header.write(whole.data());
  header.crc = crc32c(ByteView{whole}.substr(BatchHeader::kCrcEnd));
  header.write(whole.data());
  return whole;
}

inline Bytes edited(ByteView whole, const auto& edit) {
  Batch batch = Batch::view(whole);
  edit(batch.header);
  return sealed(batch.header, batch.body);
}

inline Bytes at_times(Codec codec, const std::vector<Timestamp>& times) {
  BatchBuilder builder{{.attributes = raw(codec)}};
  for (const Timestamp time : times) builder.add(time, "key", "value");
  return builder.finish();
}

inline Bytes holding(Codec codec, ByteView value) {
  BatchBuilder builder{{.attributes = raw(codec)}};
  builder.add(kNow, "key", value);
  return builder.finish();
}

// Compressible, but not trivially.
inline Bytes text(std::size_t size) {
  std::mt19937 random{7};
  Bytes bytes;
  while (bytes.size() < size) bytes += "{\"order\":" + std::to_string(random() % 1000) + "}";
  bytes.resize(size);
  return bytes;
}

// A line for each record, to compare.
inline std::vector<std::string> lines(const Batch& batch) {
  std::vector<std::string> all;
  RecordReader reader{batch};
  while (const auto record = reader.next()) {
    all.push_back(fmt::format("{} at {}: {}={}", raw(record->offset), record->timestamp - kNow,
                              record->key.value_or("(null)"), record->value.value_or("(null)")));
  }
  return all;
}

inline Bytes stored(const Batch& batch) {
  Bytes whole(BatchHeader::kSize, '\0');
  batch.header.write(whole.data());
  return whole.append(batch.body);
}

// "accepted", or the error code and the message.
inline std::string verdict(ByteView records, const ProduceRules& rules = {.now = kNow}) {
  std::vector<RecordFault> faults;
  const auto checked = check_produced(records, rules, faults);
  return checked ? "accepted" : fmt::format("{} {}", raw(checked.error().code), checked.error().message);
}

inline ::testing::Matcher<std::string> refused(ErrorCode code, const std::string& cause) {
  return ::testing::AllOf(::testing::StartsWith(fmt::format("{} ", raw(code))), ::testing::HasSubstr(cause));
}

}  // namespace daftar::record::samples
