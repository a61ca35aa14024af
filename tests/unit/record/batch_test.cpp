#include <boost/algorithm/hex.hpp>
#include <fstream>
#include <limits>

#include "samples.h"

namespace daftar::record {
namespace {

using namespace samples;
using ::testing::ElementsAre;

// trace=ab, and flag with a null value.
constexpr ByteView kTwoHeaders = "\x04\x0atrace\x04\x61\x62\x08\x66lag\x01";

Bytes from_java(Codec codec) {
  std::ifstream file{DAFTAR_SOURCE_DIR "/tests/unit/record/java_batches.txt"};
  const std::string label = name_of(codec) + ' ';
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(label)) return boost::algorithm::unhex(line.substr(label.size()));
  }
  throw std::runtime_error("no sample for " + label);
}

class EachCodec : public ::testing::TestWithParam<Codec> {};
INSTANTIATE_TEST_SUITE_P(Batch, EachCodec, ::testing::ValuesIn(kCodecs), case_name);

TEST_P(EachCodec, ReadsAndAcceptsWhatJavaWrote) {
  const Bytes whole = from_java(GetParam());
  const Batch batch = Batch::view(whole);
  EXPECT_TRUE(crc_holds(whole));
  EXPECT_EQ(batch.header.size(), whole.size());
  EXPECT_EQ(batch.header.codec(), GetParam());
  EXPECT_THAT(lines(batch), ElementsAre("0 at 0: order-1=paid paid paid paid paid paid",
                                        "1 at 20: (null)=", "2 at -70000: order-1=(null)"));
  RecordReader reader{batch};
  EXPECT_EQ(reader.next()->headers, "");
  EXPECT_EQ(reader.next()->headers, kTwoHeaders);
  EXPECT_EQ(verdict(whole), "accepted");
}

TEST(BatchBuilder, WritesTheSameBytesAsJava) {
  BatchBuilder builder{{.producer = ProducerId{7}, .producer_epoch = 1, .base_sequence = 40}};
  builder.add(kNow, "order-1", "paid paid paid paid paid paid");
  builder.add(kNow + 20, std::nullopt, "", kTwoHeaders);
  builder.add(kNow - 70000, "order-1", std::nullopt);
  const Bytes java = from_java(Codec::kNone);
  EXPECT_EQ(builder.size(), java.size());
  EXPECT_EQ(builder.finish(), java);
}

TEST_P(EachCodec, ValuesOfEverySizeComeBack) {
  const Bytes source = text(1 * kMiB + 1);
  const std::array<std::size_t, 9> sizes{0, 1, 63, 64, 8191, 8192, 65536, 1 * kMiB - 1, 1 * kMiB};
  BatchBuilder builder{{.attributes = raw(GetParam())}};
  for (const std::size_t size : sizes) builder.add(kNow, std::nullopt, ByteView{source}.substr(0, size));
  const Bytes whole = builder.finish();
  EXPECT_EQ(verdict(whole), "accepted");

  RecordReader reader{Batch::view(whole)};
  for (const std::size_t size : sizes) EXPECT_TRUE(reader.next()->value == source.substr(0, size)) << size;
  EXPECT_FALSE(reader.next());
}

TEST(BatchBuilder, AnyTwoTimesCanShareABatch) {
  constexpr auto kLeast = std::numeric_limits<Timestamp>::min();
  constexpr auto kMost = std::numeric_limits<Timestamp>::max();
  const std::vector<Timestamp> times{kMost, kLeast, kNoTimestamp, 0, kMost - 64, kMost - 65};
  const Bytes whole = at_times(Codec::kNone, times);
  RecordReader reader{Batch::view(whole)};
  for (const Timestamp time : times) EXPECT_EQ(reader.next()->timestamp, time);
  EXPECT_EQ(Batch::view(whole).header.max_timestamp, kMost);
}

BatchHeader old_header(Codec codec) {
  return {.base_offset = Offset{100},
          .leader_epoch = LeaderEpoch{3},
          .attributes = static_cast<std::uint16_t>(raw(codec) | BatchHeader::kTransactional),
          .last_offset_delta = 9,
          .base_timestamp = kNow - 5,
          .max_timestamp = kNow + 900,
          .producer = ProducerId{7},
          .producer_epoch = 2,
          .base_sequence = 50,
          .record_count = 10};
}

TEST_P(EachCodec, SurvivorsKeepTheirOffsetsAndTheirBatchItsIdentity) {
  BatchBuilder builder{old_header(GetParam())};
  builder.add({Offset{102}, kNow + 7, "a", "1"});
  builder.add({Offset{105}, kNow + 3, "b", std::nullopt});
  const Bytes whole = builder.finish();

  BatchHeader expected = old_header(GetParam());
  expected.base_timestamp = expected.max_timestamp = kNow + 7;
  expected.record_count = 2;
  EXPECT_EQ(whole, sealed(expected, Batch::view(whole).body));
  EXPECT_THAT(lines(Batch::view(whole)), ElementsAre("102 at 7: a=1", "105 at 3: b=(null)"));
}

TEST_P(EachCodec, ABatchWithNoSurvivorsIsABareHeaderThatStillSpansItsOffsets) {
  const Bytes whole = BatchBuilder{old_header(GetParam())}.finish();
  BatchHeader expected = old_header(Codec::kNone);
  expected.base_timestamp = kNoTimestamp;
  expected.record_count = 0;
  EXPECT_EQ(whole, sealed(expected, ""));
  EXPECT_THAT(lines(Batch::view(whole)), ElementsAre());
}

TEST(BatchBuilder, ADeleteHorizonStaysAndDoesNotChangeTheRecordsTimes) {
  BatchBuilder builder{{.attributes = BatchHeader::kDeleteHorizon, .base_timestamp = kNow + 86'400'000}};
  builder.add(kNow, "a", std::nullopt);
  const Bytes whole = builder.finish();
  EXPECT_EQ(Batch::view(whole).header.base_timestamp, kNow + 86'400'000);
  EXPECT_EQ(Batch::view(whole).header.max_timestamp, kNow);
  EXPECT_THAT(lines(Batch::view(whole)), ElementsAre("0 at 0: a=(null)"));
}

TEST(RecordReader, LogAppendTimeHidesTheRecordsOwnTimes) {
  const Bytes whole = edited(at_times(Codec::kNone, {1, 2}), [](BatchHeader& header) {
    header.attributes = BatchHeader::kLogAppendTime;
    header.max_timestamp = kNow;
  });
  EXPECT_THAT(lines(Batch::view(whole)), ElementsAre("0 at 0: key=value", "1 at 0: key=value"));
}

TEST(RecordReader, ThrowsWhenTheHeaderAndTheRecordsDisagree) {
  const Bytes whole = at_times(Codec::kNone, {1, 2});
  const auto read = [&](const auto& edit) { lines(Batch::view(edited(whole, edit))); };
  EXPECT_THROW(read([](BatchHeader& header) { header.record_count = 3; }), Malformed);
  EXPECT_THROW(read([](BatchHeader& header) { header.record_count = 1; }), Malformed);
  EXPECT_THROW(read([](BatchHeader& header) { header.record_count = -1; }), Malformed);
  EXPECT_THROW(read([](BatchHeader& header) { header.last_offset_delta = 0; }), Malformed);
  EXPECT_THROW(read([](BatchHeader& header) { header.attributes = 5; }), Malformed);
}

TEST(Batch, TheCrcCoversEverythingFromTheAttributesOn) {
  const Bytes whole = at_times(Codec::kNone, {kNow});
  for (std::size_t at = 0; at < whole.size(); ++at) {
    Bytes damaged = whole;
    damaged[at] ^= 1;
    EXPECT_EQ(crc_holds(damaged), at < BatchHeader::kCrcEnd - 4) << at;
  }
}

}  // namespace
}  // namespace daftar::record
