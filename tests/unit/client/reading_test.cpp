#include <gmock/gmock.h>

#include "daftar/client/assignment.h"
#include "daftar/client/chunk.h"
#include "daftar/record/builder.h"
#include "daftar/record/marker.h"

namespace daftar::client {
namespace {

using record::BatchHeader;
using record::Outcome;
using testing::HasSubstr;
using testing::ThrowsMessage;

// A partition in which each record's value is one letter.
class Log {
 public:
  Log& write(std::string_view letters, ProducerId transaction = kNoProducer) {
    record::BatchBuilder builder{
        {.attributes = transaction == kNoProducer ? std::uint16_t{} : BatchHeader::kTransactional,
         .producer = transaction}};
    for (const char& letter : letters) builder.add(0, std::nullopt, ByteView{&letter, 1});
    return append(builder.finish());
  }
  Log& end(ProducerId transaction, Outcome outcome) {
    return append(record::build_marker({transaction, 0, outcome}, 0));
  }

  // What a reader of up to `most` records gets, and after `@`, where it would go on.
  std::string read(std::int64_t from, std::int64_t until, std::size_t most = SIZE_MAX) const {
    const Chunk chunk{{"orders", 0},
                      Offset{from},
                      Offset{until},
                      {.aborted_transactions = aborted, .records = {.bytes = bytes}}};
    std::string letters;
    const Offset next = chunk.each_record([&](const BatchHeader& /*batch*/, const record::Record& record) {
      if (letters.size() == most) return false;
      letters += *record.value;
      return true;
    });
    return letters + '@' + std::to_string(raw(next));
  }

  Bytes bytes;
  std::vector<protocol::FetchResponse::AbortedTransaction> aborted;

 private:
  Log& append(Bytes batch) {
    store_big_endian(batch.data(), end_);
    end_ = BatchHeader::read(batch.data()).end_offset();
    bytes += batch;
    return *this;
  }

  Offset end_{};
};

constexpr ProducerId kShop{1};
constexpr ProducerId kBank{2};

TEST(Chunk, GivesOnlyTheStretchThatWasAskedFor) {
  Log log;
  log.write("abc").write("def");
  EXPECT_EQ(log.read(1, 5), "bcde@5");
  EXPECT_EQ(log.read(1, 5, 3), "bcd@4");
}

TEST(Chunk, LeavesOutAnAbortedTransactionAndNoOtherOfItsProducer) {
  Log log;
  log.write("a", kShop).end(kShop, Outcome::kCommit).write("X", kShop).write("b", kBank).write("Y", kShop);
  log.end(kShop, Outcome::kAbort).write("c", kShop).end(kBank, Outcome::kCommit).end(kShop, Outcome::kCommit);
  log.aborted = {{kShop, Offset{2}}};
  EXPECT_EQ(log.read(0, 9), "abc@9");
  EXPECT_EQ(log.read(4, 9), "c@9");
  // The last record that is wanted takes the markers after it along, so that a group shows no lag.
  EXPECT_EQ(log.read(0, 9, 3), "abc@9");
}

TEST(Chunk, PassesOverABatchThatIsCutShortAndNamesADamagedOne) {
  Log log;
  log.write("ab").write("cd").bytes.pop_back();
  EXPECT_EQ(log.read(0, 2), "ab@2");
  EXPECT_EQ(whole_batches(log.bytes).size(), 1);
  log.bytes += '!';
  EXPECT_THAT([&] { log.read(0, 4); }, ThrowsMessage<Error>(HasSubstr("offset 2 of partition 0")));
}

TEST(Assignment, RangesKeepLikeTopicsTogetherAndTurnsEvenTheLoad) {
  const std::map<std::string, Subscribed> topics{
      {"a", {3, {"m", "n"}}}, {"b", {3, {"m", "n"}}}, {"gone", {0, {"m"}}}};
  EXPECT_EQ(assign("range", topics).at("n"), (Partitions{{"a", 2}, {"b", 2}}));
  const Partitions turns = assign("roundrobin", topics).at("n");
  EXPECT_EQ(turns, (Partitions{{"a", 1}, {"b", 0}, {"b", 2}}));
  EXPECT_EQ(decode_assignment(encode_assignment(turns)), turns);
}

}  // namespace
}  // namespace daftar::client
