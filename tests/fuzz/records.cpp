#include "daftar/record/records.h"

#include <boost/algorithm/hex.hpp>
#include <sstream>

#include "daftar/record/check.h"
#include "daftar/record/headers.h"
#include "daftar/record/marker.h"
#include "daftar/record/schedule.h"
#include "support/fuzz.h"

// Produced batches in each codec's framing, their records, and their headers.
namespace daftar::fuzz {
namespace {

using record::BatchHeader;

// With a right length and CRC, which chance would never find.
Bytes sealed(ByteView input) {
  if (input.size() < BatchHeader::kSize) throw Malformed("no header");
  Bytes bytes{input};
  BatchHeader header = BatchHeader::read(bytes.data());
  header.length = static_cast<std::int32_t>(bytes.size() - BatchHeader::kLengthEnd);
  header.crc = crc32c(input.substr(BatchHeader::kCrcEnd));
  header.write(bytes.data());
  return bytes;
}

void read_back(record::Batch batch) try {
  batch.header.base_offset = {};
  record::RecordReader reader{batch};
  std::int32_t count = 0;
  for (; const auto each = reader.next(); ++count) {
    record::read_headers(each->headers);
    invariant(record::read_schedule(each->headers).has_value(), "an accepted record has a valid schedule");
  }
  invariant(count == batch.header.record_count, "an accepted batch has as many records as it says");
} catch (const Malformed&) {
  invariant(false, "an accepted batch can be read");
}

// The base offset, which a producer's batch does not use, chooses the topic's rules.
bool produced(ByteView input) {
  Bytes bytes = sealed(input);
  const auto choice = static_cast<std::uint8_t>(std::exchange(bytes[0], 0));
  record::ProduceRules rules{.max_inflated_bytes = kMiB,
                             .require_keys = (choice & 0x10U) != 0,
                             .now = 1'800'000'000'000,
                             .log_append_time = (choice & 0x20U) != 0};
  if (const unsigned codec = choice & 0x0fU; codec >= 1 && codec <= 5)
    rules.target_codec = static_cast<record::Codec>(codec - 1);
  std::vector<record::RecordFault> faults;
  const auto checked = record::check_produced(bytes, rules, faults);
  if (checked) read_back(checked->batch);
  return checked.has_value();
}

Seeds java_batches() {
  Seeds seeds;
  std::istringstream lines{read_file("tests/unit/record/java_batches.txt")};
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with('#')) seeds.push_back(boost::algorithm::unhex(line.substr(line.find(' ') + 1)));
  }
  return seeds;
}

bool marker(ByteView input) {
  const Bytes bytes = sealed(input);
  record::Batch batch = record::Batch::view(bytes);
  batch.header.base_offset = {};
  return batch.header.codec() == record::Codec::kNone && record::read_marker(batch).has_value();
}

Seeds markers() { return {record::build_marker({.outcome = record::Outcome::kCommit}, 1)}; }

bool headers(ByteView input) {
  record::write_headers(record::read_headers(input));
  record::unscheduled(input);
  return record::read_schedule(input).has_value();
}

Seeds some_headers() {
  const std::vector<record::Header> all{{record::kDelayHeader, "1500"}, {record::kTtlHeader, "60"}, {"null"}};
  return {record::write_headers(all)};
}

}  // namespace

std::vector<Target> targets() {
  return {
      {"produced", produced, java_batches}, {"marker", marker, markers}, {"headers", headers, some_headers}};
}

}  // namespace daftar::fuzz
