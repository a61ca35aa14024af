#define ZLIB_CONST
#include <lz4frame.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include "samples.h"

// Bodies in the forms that other programs write, made here with the codecs' own libraries.
namespace daftar::record {
namespace {

using namespace samples;
using namespace std::string_literals;

::testing::Matcher<std::string> invalid(const std::string& cause) {
  return refused(ErrorCode::kInvalidRecord, cause);
}

// One record, uncompressed.
Bytes plain_body(ByteView value) { return holding(Codec::kNone, value).substr(BatchHeader::kSize); }

// "accepted" only if the body also reads back as `plain`.
std::string judge(Codec codec, ByteView body, ByteView plain, std::size_t limit = 64 * kMiB) {
  const Bytes whole = sealed({.attributes = raw(codec), .record_count = 1}, body);
  std::vector<RecordFault> faults;
  const auto checked =
      check_produced(whole, {.max_inflated_bytes = limit, .target_codec = Codec::kNone}, faults);
  if (checked && checked->batch.body != plain) return "changed";
  return verdict(whole, {.max_inflated_bytes = limit});
}

Bytes gzip_member(ByteView plain, int level = 6, gz_header* header = nullptr) {
  z_stream stream{};
  deflateInit2(&stream, level, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  if (header != nullptr) deflateSetHeader(&stream, header);
  Bytes out(deflateBound(&stream, plain.size()) + 64, '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(plain.data());
  stream.avail_in = static_cast<uInt>(plain.size());
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
  EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

Bytes xerial(ByteView plain) {
  Bytes out = "\x82SNAPPY\0\0\0\0\1\0\0\0\1"s;
  for (std::size_t at = 0; at < plain.size(); at += 32 * kKiB) {
    const ByteView chunk = plain.substr(at, 32 * kKiB);
    Bytes block;
    snappy::Compress(chunk.data(), chunk.size(), &block);
    ByteWriter{out}.sized(block);
  }
  return out;
}

Bytes lz4_frame(ByteView plain, const LZ4F_frameInfo_t& frame) {
  const LZ4F_preferences_t preferences{.frameInfo = frame};
  Bytes out(LZ4F_compressFrameBound(plain.size(), &preferences), '\0');
  out.resize(LZ4F_compressFrame(out.data(), out.size(), plain.data(), plain.size(), &preferences));
  return out;
}

// As a streaming producer writes it: with no content size, and with the window that its level has.
Bytes zstd_stream(ByteView plain, int window_log = 21) {
  ZSTD_CCtx* context = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, 0);
  ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
  Bytes out(ZSTD_compressBound(plain.size()), '\0');
  out.resize(ZSTD_compress2(context, out.data(), out.size(), plain.data(), plain.size()));
  ZSTD_freeCCtx(context);
  out[5] = static_cast<char>((window_log - 10) << 3);
  return out;
}

TEST(Gzip, TakesSeveralMembersWhereverTheyDivide) {
  const Bytes plain = plain_body(text(300));
  for (std::size_t at = 0; at <= plain.size(); ++at) {
    for (const int level : {0, 6}) {
      const Bytes body = gzip_member(plain.substr(0, at), level) + gzip_member(plain.substr(at), level);
      ASSERT_EQ(judge(Codec::kGzip, body, plain), "accepted") << at << " at level " << level;
    }
  }
}

TEST(Gzip, TakesEveryOptionalHeaderField) {
  const Bytes plain = plain_body(text(300));
  std::array<Bytef, 4> field{'a', 'b', 'c', 0};
  gz_header header{
      .extra = field.data(), .extra_len = 4, .name = field.data(), .comment = field.data(), .hcrc = 1};
  EXPECT_EQ(judge(Codec::kGzip, gzip_member(plain, 6, &header), plain), "accepted");
}

TEST(Gzip, RefusesTheReservedFlagsAsZlibDoes) {
  const Bytes plain = plain_body("v");
  Bytes body = gzip_member(plain);
  body[3] = 0x20;
  EXPECT_THAT(judge(Codec::kGzip, body, plain), invalid("header"));
}

TEST(Gzip, ChecksItsTrailer) {
  const Bytes plain = plain_body(text(300));
  for (const std::size_t from_end : {1, 5}) {
    Bytes body = gzip_member(plain);
    body[body.size() - from_end] ^= 1;
    EXPECT_THAT(judge(Codec::kGzip, body, plain), invalid("checksum"));
  }
}

TEST(Snappy, TakesXerialFramingOfManyBlocks) {
  const Bytes plain = plain_body(text(200'000));
  const Bytes body = xerial(plain);
  EXPECT_EQ(judge(Codec::kSnappy, body, plain), "accepted");
  EXPECT_THAT(judge(Codec::kSnappy, body, plain, plain.size() - 1), invalid("past the limit"));
  EXPECT_THAT(judge(Codec::kSnappy, body.substr(0, body.size() - 1), plain), invalid("are left"));
}

TEST(Snappy, DoesNotBelieveAnAnnouncedLength) {
  EXPECT_THAT(judge(Codec::kSnappy, "\xff\xff\xff\xff\x0f", ""), invalid("past the limit"));
  EXPECT_THAT(judge(Codec::kSnappy, "\xff\xff\xff\x0f", ""), invalid("snappy data is invalid"));
}

TEST(Lz4, TakesEveryBlockSizeAndChecksum) {
  const Bytes plain = plain_body(text(1'200'000));
  for (const LZ4F_blockSizeID_t block : {LZ4F_max64KB, LZ4F_max256KB, LZ4F_max1MB, LZ4F_max4MB}) {
    Bytes body = lz4_frame(plain, {.blockSizeID = block,
                                   .blockMode = LZ4F_blockIndependent,
                                   .contentChecksumFlag = LZ4F_contentChecksumEnabled,
                                   .contentSize = plain.size(),
                                   .blockChecksumFlag = LZ4F_blockChecksumEnabled});
    EXPECT_EQ(judge(Codec::kLz4, body, plain), "accepted");
    body.back() ^= 1;
    EXPECT_THAT(judge(Codec::kLz4, body, plain), invalid("contentChecksum"));
  }
}

TEST(Lz4, RefusesWhatJavaCannotRead) {
  const Bytes plain = plain_body(text(100'000));
  EXPECT_THAT(judge(Codec::kLz4, lz4_frame(plain, {.blockMode = LZ4F_blockLinked}), plain),
              invalid("linked"));
  EXPECT_THAT(judge(Codec::kLz4, lz4_frame(plain, {.blockMode = LZ4F_blockIndependent, .dictID = 1}), plain),
              invalid("dictionary"));
  Bytes body = lz4_frame(plain, {.blockMode = LZ4F_blockIndependent});
  body[6] ^= 1;
  EXPECT_THAT(judge(Codec::kLz4, body, plain), invalid("headerChecksum"));
}

TEST(Lz4, OneProducersBrokenFrameDoesNotFailTheNextOnes) {
  const Bytes plain = plain_body(text(1000));
  const Bytes sized = lz4_frame(plain, {.contentSize = plain.size()});
  EXPECT_THAT(judge(Codec::kLz4, sized.substr(0, 30), plain), invalid("cut short"));
  EXPECT_EQ(judge(Codec::kLz4, lz4_frame(plain, {}), plain), "accepted");
}

TEST(Zstd, TakesSeveralFramesAndSkipsSkippableOnes) {
  const Bytes plain = plain_body(text(1000));
  const Bytes skippable = "\x50\x2a\x4d\x18\2\0\0\0hi"s;
  const Bytes body = zstd_stream(plain.substr(0, 400)) + skippable + zstd_stream(plain.substr(400));
  EXPECT_EQ(judge(Codec::kZstd, body, plain), "accepted");
}

TEST(Zstd, TakesTheWindowOfTheHighestLevelAndNoLarger) {
  const Bytes plain = plain_body(text(1000));
  EXPECT_EQ(judge(Codec::kZstd, zstd_stream(plain, 27), plain, 2000), "accepted");
  EXPECT_THAT(judge(Codec::kZstd, zstd_stream(plain, 28), plain), invalid("window"));
}

TEST(Zstd, AFrameThatHidesItsSizeIsHeldToTheLimitToo) {
  const Bytes plain = plain_body(Bytes(2 * kMiB, 'x'));
  EXPECT_EQ(judge(Codec::kZstd, zstd_stream(plain), plain, plain.size()), "accepted");
  EXPECT_THAT(judge(Codec::kZstd, zstd_stream(plain), plain, plain.size() - 1), invalid("past the limit"));
}

class Compressed : public ::testing::TestWithParam<Codec> {
 protected:
  static Bytes body_of(ByteView value) { return holding(GetParam(), value).substr(BatchHeader::kSize); }
};
INSTANTIATE_TEST_SUITE_P(Codec, Compressed, ::testing::ValuesIn(kCodecs.begin() + 1, kCodecs.end()),
                         case_name);

TEST_P(Compressed, MayInflateToTheLimitAndNotAByteMore) {
  const std::size_t overhead = plain_body(Bytes(64 * kKiB, 'x')).size() - 64 * kKiB;
  for (const std::size_t size : {std::size_t{100}, 64 * kKiB - overhead, 256 * kKiB - overhead, 9 * kMiB}) {
    const Bytes value(size, 'x');
    const Bytes plain = plain_body(value);
    const Bytes body = body_of(value);
    EXPECT_THAT(judge(GetParam(), body, plain, plain.size() - 1), invalid("past the limit")) << size;
    EXPECT_THAT(judge(GetParam(), body, plain, 50), invalid("past the limit")) << size;
    EXPECT_EQ(judge(GetParam(), body, plain, plain.size()), "accepted") << size;
  }
}

TEST_P(Compressed, IsRefusedIfCutAnywhereOrFollowedByJunk) {
  const Bytes plain = plain_body(text(300));
  const Bytes body = body_of(text(300));
  for (std::size_t size = 0; size < body.size(); ++size) {
    EXPECT_THAT(judge(GetParam(), body.substr(0, size), plain), invalid("")) << size;
  }
  for (std::size_t size = 1; size < 20; ++size) {
    EXPECT_THAT(judge(GetParam(), body + Bytes(size, '\0'), plain), invalid("")) << size;
  }
}

}  // namespace
}  // namespace daftar::record
