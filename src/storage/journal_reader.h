#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daftar/base/buffer.h"
#include "daftar/storage/file_system.h"

namespace daftar::storage {

// Each of the two files has this size from when it is made, and never less.
inline constexpr std::uint64_t kLeastJournalSize = 256 * kKiB;

std::string journal_name(std::size_t index);

// The start of a journal file's present use: where replay begins, and what its first round must say.
struct JournalMark {
  std::uint64_t salt = 0;  // Random and never shown, so that no record's bytes can pose as a round.
  Ticket ticket{1};
  std::uint32_t chain = 0;  // The checksum of the round before.
  std::uint8_t file = 0;
};

struct JournalSpot {
  std::uint8_t file = 0;
  std::uint64_t position = 0;
};

struct RoundHeader {
  static constexpr std::size_t kSize = 48;

  std::uint64_t salt = 0;
  Ticket ticket{};
  Ticket synced{};  // The latest round known to be synced when this one was written.
  std::uint64_t payload_size = 0;
  std::uint32_t chain = 0;
  std::uint32_t run = 0;
  std::uint32_t payload_crc = 0;
  std::uint32_t crc = 0;

  void seal_into(char* to);
  // Nothing unless its checksum holds.
  static std::optional<RoundHeader> parse(const char* from);
};

// Follows the chain of rounds from a mark, and changes nothing.
class JournalReader {
 public:
  using Files = std::array<std::shared_ptr<File>, 2>;  // Null where one is missing.

  struct Found {
    JournalSpot place;
    ByteView whole;  // It lasts until the next call.

    ByteView payload() const { return whole.substr(RoundHeader::kSize); }
    JournalSpot payload_place() const { return {place.file, place.position + RoundHeader::kSize}; }
  };

  static Files open(FileSystem& file_system);
  // For when no checkpoint gives one: the earliest mark from which rounds lead to the last.
  static std::optional<JournalMark> find_mark(const Files& files);

  JournalReader(Files files, const JournalMark& from) : files_(std::move(files)), from_(from), next_(from) {}

  std::optional<Found> next();

  // These are for when `next` has given nothing.
  //
  // Says what shows that rounds which were synced may be missing. Otherwise the chain ends at a torn tail.
  std::optional<std::string> damage() const;
  // Moves on to the first round after the missing ones. False if there is none.
  bool pass_damage();
  bool met_torn_round() const { return torn_; }

  const JournalMark& expected() const { return next_; }
  JournalSpot place() const { return {next_.file, position_}; }
  // The other file's mark, if the rounds went on into it.
  const std::optional<JournalMark>& second() const { return second_; }

 private:
  struct Later {
    JournalSpot place;
    RoundHeader header;
  };

  void read(JournalSpot place, std::span<char> into);
  std::optional<RoundHeader> header_at(JournalSpot place);
  std::optional<Found> take(JournalSpot place);
  void move_to(JournalSpot place);
  void find_later(JournalSpot from, std::vector<Later>& found) const;
  std::optional<Later> first_after_damage() const;

  Files files_;
  JournalMark from_;
  JournalMark next_;
  std::uint64_t position_ = 0;
  std::optional<JournalMark> second_;
  bool torn_ = false;
  std::optional<JournalSpot> unreadable_;  // Where the disk failed to give what may be the next round.
  Buffer round_;
};

}  // namespace daftar::storage
