#include "daftar/partition/producers.h"

#include <gtest/gtest.h>

namespace daftar::partition {
namespace {

void load_producer_with(std::uint8_t batches) {
  constexpr std::size_t kProducerSize = 38;
  constexpr std::size_t kBatchSize = 24;
  Bytes bytes;
  ByteWriter out{bytes};
  Producers{}.save(out);
  bytes.append(kProducerSize, '\0');
  out.write(batches);
  bytes.append(batches * kBatchSize, '\0');
  ByteReader in{bytes};
  Producers{}.load(in);
}

TEST(SavedProducers, HaveNoMoreBatchesThanAreRemembered) {
  EXPECT_NO_THROW(load_producer_with(Producer::kRemembered));
  EXPECT_THROW(load_producer_with(Producer::kRemembered + 1), Malformed);
}

}  // namespace
}  // namespace daftar::partition
