#include "daftar/net/frame_reader.h"

#include <gmock/gmock.h>

#include <random>

namespace daftar::net {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// Returns how much there was room for.
std::size_t feed(FrameReader& reader, ByteView bytes) {
  const std::span<char> space = reader.space();
  const std::size_t count = bytes.copy(space.data(), space.size());
  reader.received(count);
  return count;
}

TEST(FrameReader, FramesComeOutWholeHoweverTheStreamIsCutAndHoweverLateTheyAreTaken) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    std::mt19937_64 random{seed};
    std::vector<Bytes> sent;
    Bytes stream;
    for (int i = 0; i < 40; ++i) {
      sent.emplace_back(random() % (std::size_t{1} << (random() % 21)), static_cast<char>('a' + i));
      ByteWriter{stream}.sized(sent.back());
    }
    FrameReader reader{kMiB};
    std::vector<Bytes> got;
    for (ByteView rest = stream; got.size() < sent.size();) {
      const std::size_t fed =
          feed(reader, rest.substr(0, 1 + random() % (std::size_t{1} << (random() % 21))));
      rest.remove_prefix(fed);
      ASSERT_TRUE(fed > 0 || reader.front()) << "stuck with seed " << seed;
      for (; random() % 3 != 0 && reader.front(); reader.pop()) got.emplace_back(*reader.front());
    }
    ASSERT_TRUE(got == sent) << "seed " << seed;
  }
}

TEST(FrameReader, RoomFollowsWhatArrivedAndNotWhatWasAnnounced) {
  FrameReader reader{100 * kMiB};
  Bytes start;
  ByteWriter{start}.write(static_cast<std::int32_t>(100 * kMiB));
  feed(reader, start + "some");
  EXPECT_LE(reader.space().size(), kBlockSize);
}

TEST(FrameReader, ALargeBufferIsGivenUpBetweenRequests) {
  FrameReader reader{100 * kMiB};
  Bytes stream;
  ByteWriter{stream}.sized(Bytes(kMiB, 'x'));
  for (ByteView rest = stream; !rest.empty();) rest.remove_prefix(feed(reader, rest));
  reader.pop();
  EXPECT_LE(reader.space().size(), 4 * kBlockSize);
}

TEST(FrameReader, ARefusedSizeIsExplained) {
  const auto refusal = [](ByteView bytes) {
    return [bytes] {
      FrameReader reader{100 * kMiB};
      feed(reader, bytes);
      reader.front();
    };
  };
  EXPECT_THAT(refusal("\x06\x40\x01\x01"), ThrowsMessage<Malformed>(HasSubstr("socket.request.max.bytes")));
  EXPECT_THAT(refusal("\xff\xff\xff\xff"), ThrowsMessage<Malformed>(HasSubstr("negative")));
  EXPECT_THAT(refusal("GET / HTTP/1.1"), ThrowsMessage<Malformed>(HasSubstr("HTTP")));
  EXPECT_THAT(refusal("\x16\x03\x01\x02"), ThrowsMessage<Malformed>(HasSubstr("TLS")));
}

}  // namespace
}  // namespace daftar::net
