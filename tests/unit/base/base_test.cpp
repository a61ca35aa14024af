#include <gmock/gmock.h>

#include <limits>

#include "daftar/base/buffer.h"
#include "daftar/base/bytes.h"
#include "daftar/base/log.h"

namespace daftar {
namespace {

TEST(Crc32c, MatchesTheStandardCheckValueInOnePieceOrTwo) {
  EXPECT_EQ(crc32c("123456789"), 0xe3069283);
  EXPECT_EQ(crc32c("6789", crc32c("12345")), 0xe3069283);
}

TEST(Bytes, VarintsAreZigzagAndSurviveTheExtremes) {
  Bytes bytes;
  ByteWriter out{bytes};
  out.varint(-65);
  EXPECT_EQ(bytes, "\x81\x01");
  out.varint(std::numeric_limits<std::int64_t>::min());
  out.varint(std::numeric_limits<std::int64_t>::max());

  ByteReader in{bytes};
  EXPECT_EQ(in.varint(), -65);
  EXPECT_EQ(in.varint(), std::numeric_limits<std::int64_t>::min());
  EXPECT_EQ(in.varint(), std::numeric_limits<std::int64_t>::max());
  EXPECT_TRUE(in.done());
}

TEST(Bytes, ReadingPastTheEndThrows) {
  EXPECT_THROW(ByteReader{"abc"}.read<std::int32_t>(), Malformed);
  EXPECT_THROW(ByteReader{"\xff\xff\xff\xff!"}.sized(), Malformed);
  EXPECT_THROW(ByteReader{Bytes(11, '\x80')}.unsigned_varint(), Malformed);
}

TEST(Uuid, PrintsAsUrlSafeBase64) {
  Uuid id;
  id.bytes.fill('\xfb');
  EXPECT_EQ(to_string(id), "-_v7-_v7-_v7-_v7-_v7-w");
}

TEST(Buffer, IsAlignedForDirectIo) {
  for (const std::size_t size : {std::size_t{1}, 5 * kKiB, 9 * kMiB + 1}) {
    const Buffer buffer{size};
    EXPECT_GE(buffer.capacity(), size);
    EXPECT_EQ(buffer.capacity() % kBlockSize, 0);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(buffer.data()) % kBlockSize, 0);
  }
}

TEST(Frame, SplicesSlicesBetweenItsOwnBytes) {
  const Frame frame{.bytes = "ad",
                    .splices = {{1, {.bytes = "b"}}, {1, {.bytes = "c"}}, {2, {.bytes = "e"}}}};
  EXPECT_EQ(frame.flatten(), "abcde");
  EXPECT_EQ(frame.size(), 5);
}

TEST(Logging, TextFromAClientCannotStartAnotherLine) {
  ::testing::internal::CaptureStderr();
  logging::warn("client {} left", "a\nerror \x1b[2J");
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              ::testing::EndsWith("client a\\x0aerror \\x1b[2J left\n"));
}

TEST(Log, KeepsControlCharactersFromTheTerminal) {
  ::testing::internal::CaptureStderr();
  logging::error("{}", "a\nb\x1b\u009b\u00e9");
  EXPECT_TRUE(::testing::internal::GetCapturedStderr().ends_with("a\\x0ab\\x1b\\u009b\u00e9\n"));
}

}  // namespace
}  // namespace daftar
