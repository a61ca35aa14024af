#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daftar/queue/visit.h"
#include "daftar/replay/state_log.h"

// The keys under which queues keep their state. Each value is the whole of what its key names, so compaction
// may drop any earlier one.
namespace daftar::queue {

// A share group or a route. One of each may have the same name.
struct Owner {
  enum class Kind : std::uint8_t { kGroup, kRoute };
  Kind kind = Kind::kGroup;
  std::string name;
  auto operator<=>(const Owner&) const = default;
};

struct Slot {
  enum class Kind : std::uint8_t {
    kFrontier,  // Below this offset, a job is finished unless a block lists it.
    kBlock,     // The unfinished jobs among a block of offsets.
    kCursor,    // In a dead-letter partition: how far letters have been, and are to be, redriven.
    kLetters,   // In a dead-letter partition: a run of the owner's letters.
  };
  PartitionId partition;
  Kind kind = Kind::kFrontier;
  std::int64_t index = 0;  // Of the block, or the run's first offset.
  auto operator<=>(const Slot&) const = default;
};

using Slots = std::map<Slot, Bytes>;

std::map<Owner, Slots> load_all(replay::StateLog& log);

// Gathers one owner's changes for one append.
class Changes {
 public:
  explicit Changes(const Owner& owner);

  void put(const Slot& slot, std::optional<Bytes> value);
  void erase(const Slot& slot) { put(slot, std::nullopt); }
  // Returns the zero ticket if there is nothing to append.
  Ticket append_to(replay::StateLog& log);

 private:
  Bytes prefix_;
  std::vector<replay::Entry> entries_;
};

Bytes encode_offsets(std::initializer_list<Offset> offsets);

}  // namespace daftar::queue
