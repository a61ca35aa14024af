#include "journal_files.h"

#include <algorithm>

#include "daftar/base/log.h"
#include "daftar/storage/file_cache.h"
#include "daftar/storage/store.h"

namespace daftar::storage {
namespace {

// Syncing an overwrite costs under half of syncing an append, so small rounds find zeros laid out for them.
constexpr std::uint64_t kGrowth = 256 * kKiB;

void write_zeros(File& file, std::uint64_t position, std::size_t size) {
  const Buffer zeros{size};
  std::fill_n(zeros.data(), size, '\0');
  file.write_direct(position, std::array{ByteView{zeros.data(), size}});
}

}  // namespace

bool JournalFiles::used(FileSystem& file_system) {
  const JournalReader::Files files = JournalReader::open(file_system);
  const auto has_round = [&](JournalSpot place) {
    Bytes start(kHeaderSize, '\0');
    if (files[place.file]) files[place.file]->read(place.position, start);
    return start != Bytes(kHeaderSize, '\0');
  };
  return has_round({0, kBlockSize}) || has_round({1, 0});
}

void JournalFiles::format(FileSystem& file_system) {
  for (std::size_t index = 0; index < 2; ++index) {
    const auto file = file_system.open(journal_name(index), FileSystem::IfMissing::kCreate);
    write_zeros(*file, 0, kLeastJournalSize);
    must_sync(*file);
  }
  must_sync_directory(file_system, "");
}

void JournalFiles::begin(FileSystem& file_system, Random& random, const JournalMark& mark) {
  for (std::size_t index = 0; index < 2; ++index) file_system.remove(journal_name(index));
  format(file_system);
  JournalFiles files{file_system, random};
  files.next_ = mark;
  files.sizes_.fill(kLeastJournalSize);
  files.write(Buffer{kBlockSize}, 0, true);
}

JournalFiles::JournalFiles(FileSystem& file_system, Random& random)
    : files_(JournalReader::open(file_system)), run_(static_cast<std::uint32_t>(random.next())) {}

std::optional<JournalMark> JournalFiles::replay(const JournalMark& from, const Visit& visit) {
  // After `kill -9` the files may show rounds that are not on the disk yet, and clients are about to see
  // them.
  for (const auto& file : files_) {
    if (file) must_sync(*file);
  }
  JournalReader reader{files_, from};
  while (const auto round = reader.next()) visit(round->payload(), round->payload_place());
  if (const auto damage = reader.damage()) throw NeedsRepair(*damage);
  if (reader.met_torn_round()) {
    logging::warn("the last round in {} is not whole, so it is taken for a write that a crash cut short",
                  journal_name(reader.place().file));
  }
  for (std::size_t index = 0; index < 2; ++index) sizes_[index] = round_down_to_block(files_[index]->size());
  next_ = reader.expected();
  position_ = reader.place().position;
  synced_ = Ticket{raw(next_.ticket) - 1};
  return reader.second();
}

void JournalFiles::read(JournalSpot place, std::span<char> into) {
  files_[place.file]->read(place.position, into);
}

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
  RoundHeader header{.salt = next_.salt,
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
  holds_changes_ = holds_changes_ || payload_size > 0;
  next_.ticket = Ticket{raw(next_.ticket) + 1};
  next_.chain = header.crc;
}

JournalMark JournalFiles::switch_file() {
  const Ticket last{raw(next_.ticket) - 1};
  if (synced_ < last) must_sync(*files_[next_.file]);
  synced_ = last;
  next_.file = static_cast<std::uint8_t>(1 - next_.file);
  position_ = 0;
  holds_changes_ = false;
  return next_;
}

void JournalFiles::shrink() {
  for (std::size_t index = 0; index < 2; ++index) {
    const std::uint64_t needed = std::max(kLeastJournalSize, index == next_.file ? position_ : 0);
    if (sizes_[index] <= needed) continue;
    files_[index]->truncate(needed);
    sizes_[index] = needed;
  }
}

}  // namespace daftar::storage
