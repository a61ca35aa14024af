#include <limits>

#include "samples.h"

namespace daftar::record {
namespace {

using namespace samples;
using namespace std::string_view_literals;
using enum ErrorCode;
using ::testing::ElementsAre;

constexpr std::int64_t kHour = 3'600'000;
constexpr Timestamp kYear2100 = 4'102'444'800'000;
constexpr ProduceRules kAnHourAhead{.now = kNow, .after_max_ms = kHour};

const Bytes& good() {
  static const Bytes whole = at_times(Codec::kNone, {kNow, kNow});
  return whole;
}

CheckedBatch accepted(ByteView records, const ProduceRules& rules) {
  std::vector<RecordFault> faults;
  auto checked = check_produced(records, rules, faults);
  if (!checked) throw std::runtime_error(checked.error().message);
  EXPECT_TRUE(crc_holds(stored(checked->batch)));
  EXPECT_EQ(checked->batch.header.size(), stored(checked->batch).size());
  return *checked;
}

std::vector<std::int32_t> faulty_indexes(ByteView records, const ProduceRules& rules) {
  std::vector<RecordFault> faults;
  EXPECT_FALSE(check_produced(records, rules, faults));
  std::vector<std::int32_t> indexes(faults.size());
  std::ranges::transform(faults, indexes.begin(), &RecordFault::index);
  return indexes;
}

TEST(CheckProduced, TakesExactlyOneWholeBatch) {
  EXPECT_THAT(verdict(""), refused(kInvalidRecord, "no record batch"));
  EXPECT_THAT(verdict(good() + good()), refused(kInvalidRecord, "one batch"));
  EXPECT_THAT(verdict(good() + "x"), refused(kInvalidRecord, "1 bytes follow"));
  for (std::size_t size = BatchHeader::kLengthEnd; size < good().size(); ++size) {
    EXPECT_THAT(verdict(good().substr(0, size)), refused(kInvalidRecord, "cut short")) << size;
  }
}

TEST(CheckProduced, ImpossibleFramingIsCorruptAndOldFormatsAreInvalid) {
  const auto framed = [](std::int32_t length, std::int8_t magic, std::size_t size) {
    Bytes whole = good();
    BatchHeader{.length = length, .magic = magic}.write(whole.data());
    return verdict(whole.substr(0, size));
  };
  EXPECT_THAT(framed(-1, 2, 70), refused(kCorruptMessage, "length is -1"));
  EXPECT_THAT(framed(13, 2, 25), refused(kCorruptMessage, "length is 13"));
  EXPECT_THAT(framed(48, 2, 60), refused(kCorruptMessage, "too few for its header"));
  EXPECT_THAT(framed(58, 3, 70), refused(kCorruptMessage, "magic byte is 3"));
  EXPECT_THAT(framed(58, -1, 70), refused(kCorruptMessage, "magic byte"));
  EXPECT_THAT(framed(23, 1, 35), refused(kInvalidRecord, "old format 1"));
  EXPECT_THAT(framed(23, 0, 70), refused(kInvalidRecord, "old format 0"));
}

TEST(CheckProduced, ADamagedByteIsCorrupt) {
  Bytes damaged = good();
  damaged[damaged.size() - 2] ^= 1;
  EXPECT_THAT(verdict(damaged), refused(kCorruptMessage, "CRC"));
}

TEST(CheckProduced, RefusesHeadersThatAClientMayNotWrite) {
  const auto with = [](void (*edit)(BatchHeader&)) { return verdict(edited(good(), edit)); };
  EXPECT_THAT(with([](auto& h) { h.base_offset = Offset{5}; }), refused(kInvalidRecord, "base offset is 5"));
  EXPECT_THAT(with([](auto& h) { h.record_count = 1; }), refused(kInvalidRecord, "counts 1 records"));
  EXPECT_THAT(with([](auto& h) { h.record_count = 0, h.last_offset_delta = -1; }),
              refused(kInvalidRecord, "counts 0"));
  EXPECT_THAT(with([](auto& h) { h.attributes = BatchHeader::kControl; }),
              refused(kInvalidRecord, "control"));
  EXPECT_THAT(with([](auto& h) { h.attributes = BatchHeader::kDeleteHorizon; }),
              refused(kInvalidRecord, "horizon"));
  EXPECT_THAT(with([](auto& h) { h.attributes = 6; }), refused(kInvalidRecord, "no codec 6"));
  EXPECT_THAT(with([](auto& h) { h.producer = ProducerId{0}; }), refused(kInvalidRecord, "sequence -1"));
  EXPECT_THAT(with([](auto& h) { h.record_count = 1, h.last_offset_delta = 0; }),
              refused(kInvalidRecord, "after the last"));
  EXPECT_THAT(with([](auto& h) { h.record_count = INT32_MAX, h.last_offset_delta = INT32_MAX - 1; }),
              refused(kInvalidRecord, "missing"));

  EXPECT_EQ(with([](auto& h) { h.leader_epoch = LeaderEpoch{99}; }), "accepted");
  EXPECT_EQ(with([](auto& h) { h.producer_epoch = 0, h.base_sequence = 0; }),
            "accepted");  // As kafkajs sends.
}

TEST(CheckProduced, RefusesRecordsThatAConsumerWouldFailOn) {
  // After the length: an unused byte, two deltas, the key, the value and the headers.
  const auto record = [](ByteView fields) {
    return verdict(sealed({.record_count = 1}, static_cast<char>(2 * fields.size()) + Bytes{fields}));
  };
  EXPECT_EQ(record("\0\0\0\2k\2v\2\2h\1"sv), "accepted");
  EXPECT_EQ(record("\0\0\x80\x80\x80\x80\0\1\1\0"sv), "accepted");
  EXPECT_THAT(record("\0\0\x80\x80\x80\x80\x80\0\1\1\0"sv), refused(kInvalidRecord, "five bytes"));
  EXPECT_THAT(record("\0\0\2\1\1\0"sv), refused(kInvalidRecord, "record 0 has the offset delta 1"));
  EXPECT_THAT(record("\0\0\0\3\1\0"sv), refused(kInvalidRecord, "negative"));
  EXPECT_THAT(record("\0\0\0\1\6v\0"sv), refused(kInvalidRecord, "past the end"));
  EXPECT_THAT(record("\0\0\0\1\1"sv), refused(kInvalidRecord, "cut short"));
  EXPECT_THAT(record("\0\0\0\1\1\0\0"sv), refused(kInvalidRecord, "longer than its fields"));
  EXPECT_THAT(record("\0\0\0\1\1\1"sv), refused(kInvalidRecord, "cut short"));  // -1 headers.
  EXPECT_THAT(record("\0\0\0\1\1\2\1\1"sv),
              refused(kInvalidRecord, "negative"));  // A header with a null key.
  EXPECT_THAT(record("\0\0\0\1\1\4\2h\1"sv), refused(kInvalidRecord, "cut short"));
  EXPECT_THAT(record(""), refused(kInvalidRecord, "past the end"));
}

TEST(CheckProduced, ZstdNeedsARecentRequestUnlessTheBrokerChoseIt) {
  EXPECT_THAT(verdict(holding(Codec::kZstd, "v"), {.allow_zstd = false}),
              refused(kUnsupportedCompressionType, "zstd"));
  EXPECT_EQ(verdict(good(), {.allow_zstd = false, .target_codec = Codec::kZstd}), "accepted");
}

TEST(CheckProduced, NamesTheRecordsWithoutKeysAndABadTimeOutranksThem) {
  BatchBuilder builder;
  builder.add(kNow, "", "an empty key is a key");
  builder.add(kNow, std::nullopt, "v");
  builder.add(kYear2100, "k", "v");
  const Bytes whole = builder.finish();
  ProduceRules rules{.require_keys = true, .now = kNow};
  EXPECT_THAT(verdict(whole, rules), refused(kInvalidRecord, "record 1: a compacted topic"));
  EXPECT_THAT(faulty_indexes(whole, rules), ElementsAre(1));
  rules.after_max_ms = kHour;
  EXPECT_THAT(verdict(whole, rules), refused(kInvalidTimestamp, "record 2: the timestamp 4102444800000"));
  EXPECT_THAT(faulty_indexes(whole, rules), ElementsAre(1, 2));
}

TEST(CheckProduced, ListsOnlyTheFirstHundredFaults) {
  EXPECT_EQ(faulty_indexes(at_times(Codec::kNone, std::vector(5000, kYear2100)), kAnHourAhead).size(), 100);
}

TEST(CheckProduced, TheTimeWindowIncludesItsEndsAndNeverOverflows) {
  const auto at = [](Timestamp time, const ProduceRules& rules) {
    return verdict(at_times(Codec::kNone, {time}), rules);
  };
  const ProduceRules narrow{.now = kNow, .before_max_ms = 10, .after_max_ms = 20};
  EXPECT_EQ(at(kNow - 10, narrow), "accepted");
  EXPECT_EQ(at(kNow + 20, narrow), "accepted");
  EXPECT_EQ(at(kNoTimestamp, narrow), "accepted");
  for (const Timestamp time : {kNow - 11, kNow + 21, INT64_MIN, INT64_MAX}) {
    EXPECT_THAT(at(time, narrow), refused(kInvalidTimestamp, "is not within"));
  }
  EXPECT_EQ(at(0, {.now = kNow}), "accepted");
  EXPECT_EQ(at(INT64_MAX, {.now = kNow}), "accepted");
}

TEST(CheckProduced, AClientsOwnLogAppendTimeIsClearedOrRefused) {
  const auto claiming = [](Timestamp time) {
    return edited(good(), [time](BatchHeader& header) {
      header.attributes = BatchHeader::kLogAppendTime;
      header.max_timestamp = time;
    });
  };
  EXPECT_EQ(stored(accepted(claiming(kNow), kAnHourAhead).batch), good());
  const auto stamp_refused = refused(kInvalidTimestamp, "may not set LogAppendTime");
  EXPECT_THAT(verdict(claiming(kNow), {.now = kNow, .log_append_time = true}), stamp_refused);
  EXPECT_THAT(verdict(claiming(kNoTimestamp), kAnHourAhead), stamp_refused);
  EXPECT_THAT(verdict(claiming(kYear2100), kAnHourAhead), stamp_refused);
}

class ProducedIn : public ::testing::TestWithParam<Codec> {};
INSTANTIATE_TEST_SUITE_P(Check, ProducedIn, ::testing::ValuesIn(kCodecs), case_name);

TEST_P(ProducedIn, AGoodBatchIsNeitherChangedNorCopied) {
  const Bytes whole = at_times(GetParam(), {kNow, kNow + 1});
  const CheckedBatch checked = accepted(whole, {.now = kNow, .target_codec = GetParam(), .level = 5});
  EXPECT_EQ(stored(checked.batch), whole);
  EXPECT_EQ(static_cast<const void*>(checked.batch.body.data()), whole.data() + BatchHeader::kSize);
  EXPECT_EQ(checked.rewritten.capacity(), 0);
}

TEST_P(ProducedIn, AWrongMaxTimestampIsPutRight) {
  const Bytes right = at_times(GetParam(), {kNow, kNow + 20, kNow + 10});
  for (const Timestamp claim : {kNoTimestamp, kNow + 10, kYear2100}) {
    const Bytes wrong = edited(right, [claim](BatchHeader& header) { header.max_timestamp = claim; });
    const CheckedBatch checked = accepted(wrong, kAnHourAhead);
    EXPECT_EQ(checked.batch.header.max_timestamp, kNow + 20);
    EXPECT_EQ(stored(checked.batch), right);
  }
}

TEST_P(ProducedIn, AFutureRecordCannotHideBehindItsHeader) {
  const Bytes whole = edited(at_times(GetParam(), {kNow, kNow + kHour + 1}),
                             [](BatchHeader& header) { header.max_timestamp = kNow; });
  EXPECT_THAT(verdict(whole, kAnHourAhead), refused(kInvalidTimestamp, "record 1"));
}

TEST_P(ProducedIn, LogAppendTimeReplacesAnyTime) {
  const Bytes whole = at_times(GetParam(), {kYear2100});
  const CheckedBatch checked = accepted(whole, {.now = kNow, .log_append_time = true, .after_max_ms = kHour});
  EXPECT_EQ(checked.batch.header.attributes, raw(GetParam()) | BatchHeader::kLogAppendTime);
  EXPECT_THAT(lines(checked.batch), ElementsAre("0 at 0: key=value"));
}

TEST_P(ProducedIn, TheSizeLimitIsOnTheBatchAsSent) {
  const Bytes whole = holding(GetParam(), text(10'000));
  EXPECT_EQ(verdict(whole, {.max_batch_bytes = whole.size()}), "accepted");
  EXPECT_THAT(verdict(whole, {.max_batch_bytes = whole.size() - 1}),
              refused(kMessageTooLarge, "the limit is"));
}

TEST_P(ProducedIn, IsRecompressedToAnyOtherCodecAtAnyLevel) {
  const Bytes whole = holding(GetParam(), text(70'000));
  for (const Codec target : kCodecs) {
    for (const int level : {-1, 0, 1, 9, 17}) {
      const CheckedBatch checked = accepted(whole, {.target_codec = target, .level = level});
      EXPECT_EQ(verdict(holding(Codec::kZstd, "this reuses the scratch buffer")), "accepted");
      EXPECT_EQ(checked.batch.header.codec(), target);
      EXPECT_TRUE(lines(checked.batch) == lines(Batch::view(whole))) << name_of(target) << level;
    }
  }
}

TEST(CheckProduced, AHigherLevelCompressesBetter) {
  const Bytes whole = holding(Codec::kNone, text(70'000));
  const auto size = [&](Codec codec, int level) {
    return accepted(whole, {.target_codec = codec, .level = level}).batch.body.size();
  };
  EXPECT_LT(size(Codec::kGzip, 9), size(Codec::kGzip, 1));
  EXPECT_LT(size(Codec::kZstd, 17), size(Codec::kZstd, 1));
  EXPECT_LT(size(Codec::kLz4, 12), size(Codec::kLz4, 0));
  EXPECT_EQ(size(Codec::kLz4, 9), size(Codec::kLz4, 0));
}

TEST(CheckProduced, ABatchThatRecompressionMakesTooLargeIsRefused) {
  const Bytes whole = holding(Codec::kZstd, Bytes(10'000, 'x'));
  EXPECT_THAT(verdict(whole, {.max_batch_bytes = 1000, .target_codec = Codec::kNone}),
              refused(kMessageTooLarge, "the limit is 1000"));
}

// The CRC is made true again, so the damage reaches the codec and the walk.
TEST_P(ProducedIn, RandomDamageIsRefusedOrLeavesABatchThatCanBeRead) {
  BatchBuilder builder{{.attributes = raw(GetParam())}};
  for (int i = 0; i < 20; ++i) builder.add(kNow + i, "key", text(40), "\2\2h\2v");
  const Bytes whole = builder.finish();
  const Batch batch = Batch::view(whole);
  std::mt19937 random{1};
  int refusals = 0;
  for (int round = 0; round < 2000; ++round) {
    Bytes body{batch.body};
    for (auto hits = random() % 3 + 1; hits > 0; --hits)
      body[random() % body.size()] = static_cast<char>(random());
    const Bytes damaged = sealed(batch.header, body);
    if (verdict(damaged) == "accepted") {
      ASSERT_EQ(lines(Batch::view(damaged)).size(), 20) << round;
    } else {
      ++refusals;
    }
    ASSERT_EQ(verdict(whole), "accepted") << round;
  }
  EXPECT_GT(refusals, 200);
}

}  // namespace
}  // namespace daftar::record
