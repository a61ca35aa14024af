#define ZLIB_CONST
#include <lz4frame.h>
#include <lz4hc.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <new>

#include "codec.h"
#include "daftar/base/result.h"

namespace daftar::record {
namespace {

// `fill(to, capacity)` returns how much it wrote. The bound is the codec's worst case, so it cannot run
// short.
Slice filled(std::size_t bound, const auto& fill) {
  Buffer buffer{bound};
  const ByteView bytes{buffer.data(), fill(buffer.data(), bound)};
  return {std::move(buffer), bytes};
}

Slice copy(ByteView plain) {
  return filled(plain.size(), [&](char* to, std::size_t capacity) { return plain.copy(to, capacity); });
}

Slice gzip(int level, ByteView plain) {
  constexpr int kGzipWrapper = 16;
  constexpr int kMemoryLevel = 8;  // zlib's default.
  const int zlib_level = level > 0 ? std::min(level, Z_BEST_COMPRESSION) : Z_DEFAULT_COMPRESSION;
  z_stream stream{};
  if (deflateInit2(&stream, zlib_level, Z_DEFLATED, MAX_WBITS + kGzipWrapper, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> ender{&stream, deflateEnd};
  return filled(deflateBound(&stream, plain.size()), [&](char* to, std::size_t capacity) {
    stream.next_in = reinterpret_cast<const Bytef*>(plain.data());
    stream.avail_in = static_cast<uInt>(plain.size());
    stream.next_out = reinterpret_cast<Bytef*>(to);
    stream.avail_out = static_cast<uInt>(capacity);
    invariant(deflate(&stream, Z_FINISH) == Z_STREAM_END, "gzip fits within its bound");
    return stream.total_out;
  });
}

// One raw block, as librdkafka and franz-go write it.
Slice snappy_block(ByteView plain) {
  return filled(snappy::MaxCompressedLength(plain.size()), [&](char* to, std::size_t) {
    std::size_t size = 0;
    snappy::RawCompress(plain.data(), plain.size(), to, &size);
    return size;
  });
}

Slice lz4(int level, ByteView plain) {
  // In Kafka the default level means the fast compressor, and every other, lower too, the thorough one.
  constexpr int kKafkaDefault = 9;
  LZ4F_preferences_t preferences{};
  preferences.frameInfo.blockSizeID = LZ4F_max64KB;
  preferences.frameInfo.blockMode = LZ4F_blockIndependent;
  if (level != kDefaultLevel && level != kKafkaDefault) {
    preferences.compressionLevel = std::clamp(level, LZ4HC_CLEVEL_MIN, LZ4HC_CLEVEL_MAX);
  }
  return filled(LZ4F_compressFrameBound(plain.size(), &preferences), [&](char* to, std::size_t capacity) {
    const std::size_t size = LZ4F_compressFrame(to, capacity, plain.data(), plain.size(), &preferences);
    if (LZ4F_isError(size)) throw std::bad_alloc();
    return size;
  });
}

Slice zstd(int level, ByteView plain) {
  constexpr std::size_t kLargestKeptContext = 4 * kMiB;  // High levels take tens of megabytes.
  thread_local std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{nullptr, ZSTD_freeCCtx};
  if (!context) context.reset(ZSTD_createCCtx());
  if (!context) throw std::bad_alloc();
  return filled(ZSTD_compressBound(plain.size()), [&](char* to, std::size_t capacity) {
    const std::size_t size =
        ZSTD_compressCCtx(context.get(), to, capacity, plain.data(), plain.size(), level);
    if (ZSTD_sizeof_CCtx(context.get()) > kLargestKeptContext) context.reset();
    if (ZSTD_isError(size)) throw std::bad_alloc();
    return size;
  });
}

}  // namespace

Slice compress(Codec codec, int level, ByteView plain) {
  switch (codec) {
    case Codec::kNone:
      return copy(plain);
    case Codec::kGzip:
      return gzip(level, plain);
    case Codec::kSnappy:
      return snappy_block(plain);
    case Codec::kLz4:
      return lz4(level, plain);
    case Codec::kZstd:
      return zstd(level, plain);
  }
  abort_on_broken("only a known codec is written", std::source_location::current());
}

}  // namespace daftar::record
