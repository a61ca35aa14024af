#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <vector>

#include "daftar/storage/reader.h"

namespace daftar::storage {

// What is known of a segment without reading it, against which the fields outside a batch's CRC are checked.
struct Bounds {
  // How many bytes after a batch `overlaps_next` needs.
  static constexpr std::size_t kPeek = sizeof(Offset);

  std::uint64_t size = 0;
  Offset end = kUnknownEnd;
  std::optional<LeaderEpoch> epoch;
  bool gaps = false;  // Whether a batch may begin above the end of the one before.

  static Bounds of(const SegmentInfo& info) {
    return {info.size, info.end, info.leader_epoch, info.revision != 0};
  }

  // Null if the header may be the one at that spot.
  const char* fault_in(const record::BatchHeader& header, Spot at) const;
};

// A batch that follows a gap may owe that to a damaged offset. It then reaches into the batch after it.
bool overlaps_next(const record::BatchHeader& header, Spot at, ByteView after);

// Gives zeros for what lies past the file's end, and for each block that the disk cannot read, so that those
// fail the checks like any damage. Returns the error of such a block.
std::exception_ptr read_or_zero(File& file, std::uint64_t position, std::span<char> into);

// Finds how far damage reaches in a segment. A record may hold the bytes of a whole batch, so a matching CRC
// alone does not show where sound batches begin again: their offsets must agree with all around them.
class Survey {
 public:
  using Read = std::function<void(std::uint64_t position, std::span<char> into)>;

  Survey(Read read, const Bounds& bounds) : read_(std::move(read)), bounds_(bounds) {}

  // Null if a sound batch begins there.
  const char* fault_at(Spot at);
  // The damage that begins there, if any, and then whatever other damage had to be looked past to find its
  // end.
  std::vector<Damage> from(Spot at);
  // Shows all of the segment from there on, in order.
  void walk(Spot at, const std::function<void(const record::Batch&, Spot)>& on_batch,
            const OnDamage& on_damage);

 private:
  // Sound batches, end to end.
  struct Run {
    Spot from;
    Spot to;
    std::uint64_t size() const { return to.position - from.position; }
  };

  ByteView view(std::uint64_t position, std::size_t size);
  std::optional<record::BatchHeader> header_at(std::uint64_t position);
  bool crc_holds(const record::BatchHeader& header, std::uint64_t position);
  bool tells_its_offsets(const record::BatchHeader& header, Spot at) const;
  std::optional<Spot> confirmed_end(Spot at);
  std::optional<Spot> next_sound(std::uint64_t position, Spot damaged);
  Run run_from(Spot start);
  bool is_certain(const Run& run) const;
  void admit(const Run& run, std::vector<Run>& runs) const;

  Read read_;
  Bounds bounds_;
  Bytes window_;
  std::uint64_t window_position_ = 0;
};

}  // namespace daftar::storage
