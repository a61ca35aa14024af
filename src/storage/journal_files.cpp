#include "journal_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "daftar/storage/file_cache.h"
#include "daftar/storage/store.h"

namespace daftar::storage {
namespace {

constexpr std::uint64_t kFirstSize = 256 * kKiB;
// Syncing an overwrite costs under half of syncing an append, so small rounds find zeros laid out for them.
constexpr std::uint64_t kGrowth = 256 * kKiB;
constexpr std::size_t kSearchWindow = kMiB;

std::string file_name(std::size_t index) { return fmt::format("journal.{}", index); }

void write_zeros(File& file, std::uint64_t position, std::size_t size) {
  const Buffer zeros{size};
  std::fill_n(zeros.data(), size, '\0');
  file.write_direct(position, std::array{ByteView{zeros.data(), size}});
}

}  // namespace

struct JournalFiles::Header {
  std::uint64_t salt = 0;
  Ticket ticket{};
  Ticket synced{};  // The latest round known to be synced when this one was written.
  std::uint64_t payload_size = 0;
  std::uint32_t chain = 0;
  std::uint32_t run = 0;
  std::uint32_t payload_crc = 0;
  std::uint32_t crc = 0;

  static void fields(auto& self, auto&& each) {
    each(self.salt, self.ticket, self.synced, self.payload_size, self.chain, self.run, self.payload_crc);
  }

  void seal_into(char* to) {
    char* next = to;
    fields(*this, [&](auto... field) { ((store_big_endian(next, field), next += sizeof field), ...); });
    crc = crc32c({to, kHeaderSize - sizeof crc});
    store_big_endian(next, crc);
  }

  static std::optional<Header> parse(const char* from, std::uint64_t salt) {
    Header header;
    ByteReader in{{from, kHeaderSize}};
    fields(header, [&]<class... Field>(Field&... field) { ((field = in.read<Field>()), ...); });
    header.crc = in.read<std::uint32_t>();
    if (header.salt != salt || header.crc != crc32c({from, kHeaderSize - sizeof crc})) return std::nullopt;
    return header;
  }
};

bool JournalFiles::used(FileSystem& file_system) {
  return std::ranges::any_of(file_system.list(""), [&](const DirectoryEntry& entry) {
    if (entry.name != file_name(0) && entry.name != file_name(1)) return false;
    Bytes start(kHeaderSize, '\0');
    file_system.open(entry.name, FileSystem::IfMissing::kFail)->read(0, start);
    return start != Bytes(kHeaderSize, '\0');
  });
}

void JournalFiles::format(FileSystem& file_system) {
  for (std::size_t index = 0; index < 2; ++index) {
    const auto file = file_system.open(file_name(index), FileSystem::IfMissing::kCreate);
    write_zeros(*file, 0, kFirstSize);
    must_sync(*file);
  }
  must_sync_directory(file_system, "");
}

JournalFiles::JournalFiles(FileSystem& file_system, Random& random)
    : run_(static_cast<std::uint32_t>(random.next())) {
  for (std::size_t index = 0; index < 2; ++index) {
    files_[index] = file_system.open(file_name(index), FileSystem::IfMissing::kFail);
    sizes_[index] = round_down_to_block(files_[index]->size());
  }
}

std::optional<JournalFiles::Header> JournalFiles::read_next_round(Place place, Buffer& round) {
  File& file = *files_[place.file];
  if (file.read(place.position, {round.data(), kHeaderSize}) < kHeaderSize) return std::nullopt;
  const auto header = Header::parse(round.data(), next_.salt);
  if (!header || header->ticket != next_.ticket || header->chain != next_.chain) return std::nullopt;
  if (header->payload_size > round.capacity()) round = Buffer{header->payload_size};
  const std::size_t size = file.read(place.position + kHeaderSize, {round.data(), header->payload_size});
  if (size < header->payload_size || crc32c({round.data(), size}) != header->payload_crc) return std::nullopt;
  return header;
}

std::optional<JournalMark> JournalFiles::replay(const JournalMark& from, const Visit& visit) {
  // After `kill -9` the files may show rounds that are not on the disk yet, and clients are about to see
  // them.
  for (const auto& file : files_) must_sync(*file);
  next_ = from;
  std::optional<JournalMark> second;
  const auto other = static_cast<std::uint8_t>(1 - from.file);
  for (Buffer round{kBlockSize};;) {
    auto header = read_next_round({next_.file, position_}, round);
    if (!header && !second) {
      header = read_next_round({other, 0}, round);
      if (header) {
        next_.file = other;
        position_ = 0;
        second = next_;
      }
    }
    if (!header) break;
    visit({round.data(), header->payload_size}, {next_.file, position_ + kHeaderSize});
    position_ += round_up_to_block(kHeaderSize + header->payload_size);
    next_.ticket = Ticket{raw(next_.ticket) + 1};
    next_.chain = header->crc;
  }
  synced_ = Ticket{raw(next_.ticket) - 1};
  refuse_if_damaged({next_.file, position_});
  if (!second) refuse_if_damaged({other, 0});
  return second;
}

// The first missing round was torn by a crash, unless a later one was written after it had been synced.
void JournalFiles::refuse_if_damaged(Place from) {
  const Buffer window{kSearchWindow};
  for (std::uint64_t position = from.position; position < sizes_[from.file]; position += kSearchWindow) {
    const std::size_t size = files_[from.file]->read(position, {window.data(), kSearchWindow});
    for (std::size_t at = 0; at + kHeaderSize <= size; at += kBlockSize) {
      const auto header = Header::parse(window.data() + at, next_.salt);
      if (!header || header->synced < next_.ticket) continue;
      throw CannotOpen(
          fmt::format("{} is damaged at byte {}: round {} is unreadable, yet round {} shows that it "
                      "was synced; acknowledged records would be lost, so restore a backup",
                      file_name(next_.file), position_, raw(next_.ticket), raw(header->ticket)));
    }
  }
}

void JournalFiles::read(Place place, std::span<char> into) { files_[place.file]->read(place.position, into); }

void JournalFiles::drop_cache() {
  for (const auto& file : files_) file->drop_cache();
}

void JournalFiles::grow_ahead(std::uint64_t end) {
  std::uint64_t& size = sizes_[next_.file];
  if (end <= size) return;
  const bool small = end - position_ < kGrowth / 4;
  const bool grown = small && unless_short([&] { write_zeros(*files_[next_.file], end, kGrowth); });
  size = grown ? end + kGrowth : end;
}

void JournalFiles::write(const Buffer& round, std::size_t payload_size, bool sync) {
  Header header{.salt = next_.salt,
                .ticket = next_.ticket,
                .synced = synced_,
                .payload_size = payload_size,
                .chain = next_.chain,
                .run = run_,
                .payload_crc = crc32c({round.data() + kHeaderSize, payload_size})};
  header.seal_into(round.data());
  // A round never shares a block with an earlier one, so tearing it cannot harm what was acknowledged.
  const std::size_t size = round_up_to_block(kHeaderSize + payload_size);
  std::fill(round.data() + kHeaderSize + payload_size, round.data() + size, '\0');

  File& file = *files_[next_.file];
  file.write_direct(position_, std::array{ByteView{round.data(), size}});
  grow_ahead(position_ + size);
  if (sync) {
    must_sync(file);
    synced_ = next_.ticket;
  }
  position_ += size;
  next_.ticket = Ticket{raw(next_.ticket) + 1};
  next_.chain = header.crc;
}

JournalMark JournalFiles::switch_file() {
  const Ticket last{raw(next_.ticket) - 1};
  if (synced_ < last) must_sync(*files_[next_.file]);
  synced_ = last;
  next_.file = static_cast<std::uint8_t>(1 - next_.file);
  position_ = 0;
  return next_;
}

void JournalFiles::shrink() {
  for (std::size_t index = 0; index < 2; ++index) {
    const std::uint64_t needed = std::max(kFirstSize, index == next_.file ? position_ : 0);
    if (sizes_[index] <= needed) continue;
    files_[index]->truncate(needed);
    sizes_[index] = needed;
  }
}

}  // namespace daftar::storage
