#include <gmock/gmock.h>

#include <array>
#include <boost/algorithm/hex.hpp>
#include <random>

#include "samples.h"

// Every message at every version, against the bytes of other codecs in frames.txt.
namespace daftar::protocol {
namespace {

TEST(Frames, ComeBackByteForByte) {
  for (const Sample& sample : samples()) {
    EXPECT_EQ(boost::algorithm::hex(sample.recoded(sample.bytes)), boost::algorithm::hex(sample.bytes))
        << sample.name;
  }
}

TEST(Frames, AreRefusedWhereverTheyAreCut) {
  for (const Sample& sample : samples()) {
    for (std::size_t size = 0; size < sample.bytes.size(); ++size) {
      EXPECT_THROW(sample.recoded(sample.bytes.substr(0, size)), Malformed) << sample.name << " at " << size;
    }
  }
}

TEST(Frames, MayHaveTrailingBytes) {
  for (const Sample& sample : samples()) {
    EXPECT_EQ(sample.recoded(sample.bytes + "trailing"), sample.bytes) << sample.name;
  }
}

TEST(Frames, WhenDamagedAreRefusedOrReadAsSomeValidMessage) {
  constexpr unsigned kSeed = 1;
  constexpr std::array kLikelyLengths{'\0', '\1', '\x7f', '\x80', '\xff'};
  std::mt19937 random{kSeed};
  int refused = 0;
  int accepted = 0;
  for (const Sample& sample : samples()) {
    for (int attempt = 0; attempt < 100; ++attempt) {
      Bytes damaged = sample.bytes;
      for (auto blows = 1 + random() % 4; blows > 0; --blows) {
        const char byte = random() % 2 == 0 ? kLikelyLengths[random() % kLikelyLengths.size()]
                                            : static_cast<char>(random());
        damaged[random() % damaged.size()] = byte;
      }
      Bytes valid;
      try {
        valid = sample.recoded(damaged);
      } catch (const Malformed&) {
        ++refused;
        continue;
      }
      ++accepted;
      ASSERT_EQ(sample.recoded(valid), valid) << sample.name << ", seed " << kSeed;
    }
  }
  EXPECT_GT(refused, 1000);
  EXPECT_GT(accepted, 1000);
}

}  // namespace
}  // namespace daftar::protocol
