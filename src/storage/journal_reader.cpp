#include "journal_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "layout.h"
#include "survey.h"

namespace daftar::storage {
namespace {

constexpr std::size_t kSearchWindow = kMiB;
constexpr std::size_t kCheckedHeaderBytes = RoundHeader::kSize - sizeof(std::uint32_t);

void header_fields(auto& header, auto&& each) {
  each(header.salt, header.ticket, header.synced, header.payload_size, header.chain, header.run,
       header.payload_crc);
}

std::uint8_t other_than(std::uint8_t file) { return static_cast<std::uint8_t>(1 - file); }

}  // namespace

std::string journal_name(std::size_t index) { return fmt::format("journal.{}", index); }

void RoundHeader::seal_into(char* to) {
  char* next = to;
  header_fields(*this, [&](auto... field) { ((store_big_endian(next, field), next += sizeof field), ...); });
  crc = crc32c({to, kCheckedHeaderBytes});
  store_big_endian(next, crc);
}

std::optional<RoundHeader> RoundHeader::parse(const char* from) {
  RoundHeader header;
  ByteReader in{{from, kSize}};
  header_fields(header, [&]<class... Field>(Field&... field) { ((field = in.read<Field>()), ...); });
  header.crc = in.read<std::uint32_t>();
  return header.crc == crc32c({from, kCheckedHeaderBytes}) ? std::optional{header} : std::nullopt;
}

JournalReader::Files JournalReader::open(FileSystem& file_system) {
  return {open_if_there(file_system, journal_name(0)), open_if_there(file_system, journal_name(1))};
}

std::optional<JournalMark> JournalReader::find_mark(const Files& files) {
  std::vector<JournalMark> marks;
  for (std::uint8_t file = 0; file < 2; ++file) {
    if (const auto first = JournalReader{files, {}}.header_at({file, 0}))
      marks.push_back({first->salt, first->ticket, first->chain, file});
  }
  if (marks.empty()) return std::nullopt;
  std::ranges::sort(marks, {}, &JournalMark::ticket);
  // A clean stop cuts the file that has been freed.
  JournalReader older{files, marks.front()};
  while (older.expected().ticket < marks.back().ticket) {
    if (!older.next()) return marks.back();
  }
  return marks.front();
}

void JournalReader::read(JournalSpot place, std::span<char> into) {
  if (read_or_zero(*files_[place.file], place.position, into)) unreadable_ = place;
}

std::optional<RoundHeader> JournalReader::header_at(JournalSpot place) {
  if (!files_[place.file]) return std::nullopt;
  std::array<char, RoundHeader::kSize> bytes;
  read(place, bytes);
  return RoundHeader::parse(bytes.data());
}

std::optional<JournalReader::Found> JournalReader::take(JournalSpot place) {
  const auto header = header_at(place);
  if (!header || header->salt != next_.salt || header->ticket != next_.ticket || header->chain != next_.chain)
    return std::nullopt;
  const std::size_t size = RoundHeader::kSize + header->payload_size;
  if (size > round_.capacity()) round_ = Buffer{size};
  read(place, {round_.data(), size});
  const Found found{place, {round_.data(), size}};
  torn_ = crc32c(found.payload()) != header->payload_crc;
  if (torn_) return std::nullopt;
  unreadable_.reset();
  move_to(place);
  position_ += round_up_to_block(size);
  next_.ticket = Ticket{raw(next_.ticket) + 1};
  next_.chain = header->crc;
  return found;
}

void JournalReader::move_to(JournalSpot place) {
  next_.file = place.file;
  position_ = place.position;
  if (place.file != from_.file && !second_) second_ = next_;
}

std::optional<JournalReader::Found> JournalReader::next() {
  const auto found = take(place());
  return found || second_ ? found : take({other_than(from_.file), 0});
}

void JournalReader::find_later(JournalSpot from, std::vector<Later>& found) const {
  const std::uint64_t end = files_[from.file] ? files_[from.file]->size() : 0;
  const Buffer window{kSearchWindow};
  for (std::uint64_t position = from.position; position < end; position += kSearchWindow) {
    const std::size_t size = std::min<std::uint64_t>(kSearchWindow, end - position);
    read_or_zero(*files_[from.file], position, {window.data(), size});
    for (std::size_t at = 0; at + RoundHeader::kSize <= size; at += kBlockSize) {
      const auto header = RoundHeader::parse(window.data() + at);
      if (header && header->salt == next_.salt && header->ticket > next_.ticket)
        found.push_back({{from.file, position + at}, *header});
    }
  }
}

// The first missing round was torn by a crash, unless a later one was written after it had been synced. Those
// of another run than that witness are what an earlier crash left beyond its torn tail.
std::optional<JournalReader::Later> JournalReader::first_after_damage() const {
  std::vector<Later> later;
  find_later(place(), later);
  if (!second_) find_later({other_than(from_.file), 0}, later);
  std::ranges::sort(later, {}, [](const Later& each) { return each.header.ticket; });
  const auto witness =
      std::ranges::find_if(later, [&](const Later& each) { return each.header.synced >= next_.ticket; });
  if (witness == later.end()) return std::nullopt;
  return *std::ranges::find(later, witness->header.run, [](const Later& each) { return each.header.run; });
}

std::optional<std::string> JournalReader::damage() const {
  for (std::size_t index = 0; index < 2; ++index) {
    if (!files_[index]) return fmt::format("{} is missing", journal_name(index));
    if (files_[index]->size() < kLeastJournalSize)
      return fmt::format("{} is cut short at byte {}", journal_name(index), files_[index]->size());
  }
  if (unreadable_)
    return fmt::format("{} cannot be read at byte {}", journal_name(unreadable_->file),
                       unreadable_->position);
  // A checkpoint is written only once the round at its mark is synced, unless that mark has ticket 1, as a
  // repair's does.
  const bool lacks_first = next_.ticket == from_.ticket && from_.ticket != JournalMark{}.ticket;
  if (!lacks_first && !first_after_damage()) return std::nullopt;
  return fmt::format("{} is damaged at byte {}: round {} was synced, and is unreadable",
                     journal_name(next_.file), position_, raw(next_.ticket));
}

bool JournalReader::pass_damage() {
  const std::optional<Later> later = first_after_damage();
  if (!later) return false;
  unreadable_.reset();
  next_.ticket = later->header.ticket;
  next_.chain = later->header.chain;
  move_to(later->place);
  return true;
}

}  // namespace daftar::storage
