#pragma once

#include <functional>
#include <optional>

#include "daftar/base/buffer.h"
#include "daftar/storage/log.h"

// Reading a log. Only committed batches are returned, and those that come from a file are checked first.
namespace daftar::storage {

// What a file holds is not what was written to it.
class Damaged : public std::runtime_error {
 public:
  Damaged(const std::string& message, const Damage& where) : std::runtime_error(message), damage(where) {}

  Damage damage;
};

enum class Wait : bool { kNo, kForDisk };

struct ReadRequest {
  Offset from{};
  Offset limit{};  // No batch that starts at or after this.
  std::size_t max_bytes = 0;
  bool at_least_one = true;  // The first batch is returned even if it is larger than max_bytes.
};

struct Batches {
  Slice slice;    // Whole batches of one segment, from the first that ends after `from`.
  Offset next{};  // Where to go on; at or past the limit if there is no more.
};

// Nothing if it would have to wait and may not. Damage ends the batches early, and throws Damaged if it comes
// first; IoError is thrown too. If `from` is below the log's start, the read begins at what is left.
std::optional<Batches> read(Log& log, const ReadRequest& request, Wait wait);

// Calls `visit(batch, its bytes)` for each of the checked batches in `bytes` until it returns false.
template <class Visit>
bool each_batch(ByteView bytes, Visit&& visit) {
  while (!bytes.empty()) {
    const auto header = record::BatchHeader::read(bytes.data());
    const ByteView whole = bytes.substr(0, header.size());
    if (!visit(record::Batch{header, whole.substr(record::BatchHeader::kSize)}, whole)) return false;
    bytes.remove_prefix(whole.size());
  }
  return true;
}

// The rest wait for the disk.

using BatchVisitor = std::function<bool(const record::Batch& batch, ByteView whole)>;
using OnDamage = std::function<void(const Damage&)>;
// Visits the batches between two offsets until `visit` returns false, and then returns false too. Damage is
// thrown, unless there is `on_damage` to tell: then the scan goes on after it.
bool scan(Log& log, Offset from, Offset limit, const BatchVisitor& visit, const OnDamage& on_damage = {});
// The same for a segment's bytes, from a spot up to a position.
void scan_segment(Log& log, Segment& segment, Spot from, std::uint64_t to, const BatchVisitor& visit,
                  const OnDamage& on_damage = {});

// Whether damage that reads have met in a settled segment is still there. What is not, it forgets.
bool still_damaged(Log& log, Segment& segment);

// An offset at or after `from` below which no later record is as new as `time`; nothing if none at all is.
std::optional<Offset> skip_older(Log& log, Offset from, Timestamp time);

}  // namespace daftar::storage
