#pragma once

#include <functional>
#include <optional>
#include <span>

#include "daftar/base/bytes.h"
#include "daftar/base/ids.h"

namespace daftar::replay {

// A state machine's record as stored. A later entry replaces an earlier one with the same key, and one
// without a value deletes it, so compaction may drop either of those earlier ones at any time.
struct Entry {
  Bytes key;
  std::optional<Bytes> value;
  bool operator==(const Entry&) const = default;
};

// Where a state machine keeps its records: one partition of an internal, compacted topic.
class StateLog {
 public:
  virtual ~StateLog() = default;

  // All the entries survive a crash or none does. It never waits for the disk and cannot fail: room for it
  // is set aside, and a disk that breaks ends the process.
  virtual Ticket append(std::span<const Entry> entries) = 0;

  // Visits all that is stored, oldest first. For start-up: it waits for the disk.
  virtual void replay(const std::function<void(ByteView key, std::optional<ByteView> value)>& visit) = 0;
};

}  // namespace daftar::replay
