#include <fmt/core.h>
#include <isa-l/igzip_lib.h>
#include <lz4frame.h>
#include <snappy.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <memory>
#include <new>
#include <optional>
#include <span>

#include "codec.h"

// Each codec decodes in one pass straight into one flat buffer. That spares the copy out of a streaming
// decoder's window, and the window itself: memory follows what a body yields, not what it announces.
namespace daftar::record {
namespace {

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> why, Args&&... args) {
  throw Malformed(fmt::format(why, std::forward<Args>(args)...));
}

// The bytes inflated so far, in a buffer that grows up to a limit.
class Output {
 public:
  Output(Buffer& buffer, std::size_t limit, MemoryLease* lease)
      : buffer_(buffer), limit_(limit), lease_(lease) {}

  ByteView bytes() const { return {buffer_.data(), size_}; }

  void expect(std::uint64_t more) const {
    if (more > limit_ - size_) reject("the records inflate past the limit of {} bytes", limit_);
  }

  // All the free space, which is at least `wanted` unless that is past the limit. It may go one byte past, so
  // that a body which fills the limit is told from one which would overflow it.
  std::span<char> room(std::size_t wanted) {
    const std::size_t most = limit_ + 1;
    const std::size_t needed = std::min(size_ + wanted, most);
    if (needed > buffer_.capacity()) {
      const std::size_t size = std::clamp(2 * size_, needed, most);
      if (lease_ != nullptr && size > kOwnScratch && !lease_->take(size + size_)) throw ShortOfMemory{};
      if (size_ == 0) buffer_ = {};
      Buffer larger{size};
      bytes().copy(larger.data(), size_);
      buffer_ = std::move(larger);
    }
    return {buffer_.data() + size_, std::min(buffer_.capacity(), most) - size_};
  }

  void advance(std::size_t count) {
    expect(count);
    size_ += count;
  }

  // For a decoder that cannot resume. `decode(room)` returns how much it wrote, or nothing if the room is too
  // small, and then starts again in four times as much: the tries that fail add a third to the last of them.
  void append_in_one_pass(const auto& decode) {
    for (std::size_t wanted = 1;;) {
      const std::span<char> free = room(wanted);
      if (const std::optional<std::size_t> count = decode(free)) return advance(*count);
      expect(free.size() + 1);
      wanted = 4 * free.size();
    }
  }

 private:
  Buffer& buffer_;
  std::size_t limit_;
  MemoryLease* lease_;
  std::size_t size_ = 0;
};

// Any number of members, end to end.
void gzip(ByteView body, Output& out) {
  constexpr std::size_t kFlagsAt = 3;
  constexpr std::uint8_t kReservedFlags = 0xe0;  // ISA-L overlooks them, and a consumer's zlib would not.
  inflate_state state;
  while (!body.empty()) {
    if (body.size() > kFlagsAt && (load_big_endian<std::uint8_t>(&body[kFlagsAt]) & kReservedFlags) != 0) {
      reject("the gzip header is invalid");
    }
    out.append_in_one_pass([&](std::span<char> room) -> std::optional<std::size_t> {
      isal_inflate_init(&state);
      state.crc_flag = ISAL_GZIP;
      state.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(body.data()));  // It is only read.
      state.avail_in = static_cast<std::uint32_t>(body.size());
      state.next_out = reinterpret_cast<std::uint8_t*>(room.data());
      state.avail_out = static_cast<std::uint32_t>(room.size());
      const int result = isal_inflate_stateless(&state);
      if (result == ISAL_OUT_OVERFLOW) return std::nullopt;
      if (result == ISAL_END_INPUT) reject("the gzip data is cut short");
      if (result == ISAL_INCORRECT_CHECKSUM) reject("the gzip data fails its checksum");
      if (result != ISAL_DECOMP_OK) reject("the gzip data is invalid");
      return room.size() - state.avail_out;
    });
    body.remove_prefix(body.size() - state.avail_in);
  }
}

void snappy_block(ByteView block, Output& out) {
  constexpr std::size_t kBestRatio = 22;  // Three bytes copy at most 64.
  std::size_t size = 0;
  if (!snappy::GetUncompressedLength(block.data(), block.size(), &size))
    reject("the snappy data has no length");
  out.expect(size);
  if (size > kBestRatio * block.size() ||
      !snappy::RawUncompress(block.data(), block.size(), out.room(size).data())) {
    reject("the snappy data is invalid");
  }
  out.advance(size);
}

// One raw block, or the framing of the xerial library: a magic, two versions, and blocks after their lengths.
void snappy_either(ByteView body, Output& out) {
  constexpr ByteView kXerialMagic{"\x82SNAPPY\0", 8};
  if (!body.starts_with(kXerialMagic)) return snappy_block(body, out);
  ByteReader in{body.substr(kXerialMagic.size())};
  if (in.read<std::int32_t>() < 1) reject("the snappy framing has a version below 1");
  in.read<std::int32_t>();
  while (!in.done()) snappy_block(in.sized(), out);
}

// Refuses what liblz4 reads and the Java client does not.
void require_portable_lz4(ByteView body) {
  constexpr ByteView kMagic = "\x04\x22\x4d\x18";
  constexpr char kIndependentBlocks = 0x20;
  constexpr char kDictionary = 0x01;
  if (body.size() <= kMagic.size() || !body.starts_with(kMagic)) reject("the lz4 data is not a frame");
  const char flags = body[kMagic.size()];
  if ((flags & kIndependentBlocks) == 0) reject("the lz4 frame has linked blocks");
  if ((flags & kDictionary) != 0) reject("the lz4 frame needs a dictionary");
}

std::size_t lz4_checked(std::size_t result) {
  if (LZ4F_isError(result)) reject("the lz4 data is invalid ({})", LZ4F_getErrorName(result));
  return result;
}

struct FreeContext {
  void operator()(LZ4F_dctx* context) const { LZ4F_freeDecompressionContext(context); }
  void operator()(ZSTD_DCtx* context) const { ZSTD_freeDCtx(context); }
};

// Exactly one frame.
void lz4(ByteView body, Output& out) {
  require_portable_lz4(body);
  // A context goes back only after a whole frame: in liblz4 1.9 even a reset one remembers a frame that
  // failed.
  thread_local std::unique_ptr<LZ4F_dctx, FreeContext> spare;
  std::unique_ptr<LZ4F_dctx, FreeContext> context = std::move(spare);
  if (!context) {
    LZ4F_dctx* created = nullptr;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&created, LZ4F_VERSION))) throw std::bad_alloc();
    context.reset(created);
  }

  LZ4F_frameInfo_t frame{};
  std::size_t consumed = body.size();
  lz4_checked(LZ4F_getFrameInfo(context.get(), &frame, body.data(), &consumed));
  body.remove_prefix(consumed);
  out.expect(frame.contentSize);
  // Given less room than the frame's largest block, liblz4 would decode aside and copy.
  const std::size_t largest_block = (64 * kKiB) << (2 * (frame.blockSizeID - LZ4F_max64KB));
  for (bool finished = false; !finished;) {
    const std::span<char> room = out.room(largest_block);
    std::size_t produced = room.size();
    consumed = body.size();
    finished = lz4_checked(LZ4F_decompress(context.get(), room.data(), &produced, body.data(), &consumed,
                                           nullptr)) == 0;
    if (!finished && produced == 0 && consumed == 0) reject("the lz4 data is cut short");
    body.remove_prefix(consumed);
    out.advance(produced);
  }
  spare = std::move(context);
  if (!body.empty()) reject("there are bytes after the lz4 frame");
}

std::size_t zstd_checked(std::size_t result) {
  if (ZSTD_isError(result)) reject("the zstd data is invalid ({})", ZSTD_getErrorName(result));
  return result;
}

// Says whether a whole frame has content, as opposed to being skippable. Though we need no window, consumers
// that stream do, and by default refuse one over the 128 MiB of the highest level.
bool is_zstd_content(ByteView frame) {
  constexpr std::uint8_t kSingleSegment = 0x20;  // In the fifth byte: the content is its own window.
  constexpr std::uint8_t kLargestWindow = (27 - 10)
                                          << 3;  // The sixth byte otherwise, as RFC 8878 encodes 2^27.
  const auto* bytes = reinterpret_cast<const unsigned char*>(frame.data());
  const std::uint32_t magic = boost::endian::load_little_u32(bytes);
  if ((magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START) return false;
  if (magic != ZSTD_MAGICNUMBER) reject("the zstd frame is in a format from before 1.0");
  if ((bytes[4] & kSingleSegment) == 0 && bytes[5] > kLargestWindow)
    reject("the zstd window is over 128 MiB");
  return true;
}

// Any number of frames, end to end.
void zstd(ByteView body, Output& out) {
  thread_local std::unique_ptr<ZSTD_DCtx, FreeContext> context;
  if (!context) context.reset(ZSTD_createDCtx());
  if (!context) throw std::bad_alloc();
  for (ByteReader in{body}; !in.done();) {
    const ByteView frame =
        in.take(zstd_checked(ZSTD_findFrameCompressedSize(in.rest().data(), in.rest().size())));
    if (!is_zstd_content(frame)) continue;
    const std::uint64_t announced = ZSTD_getFrameContentSize(frame.data(), frame.size());
    if (announced != ZSTD_CONTENTSIZE_UNKNOWN) out.expect(announced);
    out.append_in_one_pass([&](std::span<char> room) -> std::optional<std::size_t> {
      const std::size_t result =
          ZSTD_decompressDCtx(context.get(), room.data(), room.size(), frame.data(), frame.size());
      if (ZSTD_getErrorCode(result) == ZSTD_error_dstSize_tooSmall) return std::nullopt;
      return zstd_checked(result);
    });
  }
}

}  // namespace

ByteView decompress(Codec codec, ByteView body, std::size_t limit, Buffer& scratch, MemoryLease* lease) {
  if (codec == Codec::kNone) return body;
  // Room at the first try for all but the most repetitive or the largest batches.
  constexpr std::size_t kGenerousRatio = 16;
  Output out{scratch, limit, lease};
  out.room(std::clamp(kGenerousRatio * body.size(), 64 * kKiB, kOwnScratch));
  switch (codec) {
    case Codec::kGzip:
      gzip(body, out);
      break;
    case Codec::kSnappy:
      snappy_either(body, out);
      break;
    case Codec::kLz4:
      lz4(body, out);
      break;
    case Codec::kZstd:
      zstd(body, out);
      break;
    default:
      reject("there is no codec {}", raw(codec));
  }
  return out.bytes();
}

}  // namespace daftar::record
