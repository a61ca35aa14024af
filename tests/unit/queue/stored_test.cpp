#include "stored.h"

#include <gtest/gtest.h>

#include "support/fake_state_log.h"

namespace daftar::queue {
namespace {

std::size_t owners_after_storing(Slot::Kind kind, std::int64_t index, Offset offset) {
  testing::StoredEntries stored;
  testing::FakeStateLog log{stored};
  Changes changes{Owner{.name = "invoices"}};
  changes.put({.kind = kind, .index = index}, encode_offsets({offset}));
  changes.append_to(log);
  return load_all(log).size();
}

TEST(StoredQueues, ARecordWithAnImpossibleOffsetIsRefused) {
  EXPECT_EQ(owners_after_storing(Slot::Kind::kFrontier, 0, Offset{7}), 1U);
  EXPECT_THROW(owners_after_storing(Slot::Kind::kFrontier, 1, Offset{7}), Malformed);
  EXPECT_THROW(owners_after_storing(Slot::Kind::kBlock, INT64_MAX, Offset{7}), Malformed);
  EXPECT_THROW(owners_after_storing(Slot::Kind::kLetters, 3, Offset{INT64_MIN}), Malformed);
}

}  // namespace
}  // namespace daftar::queue
