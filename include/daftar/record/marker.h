#pragma once

#include <optional>

#include "daftar/record/batch.h"

// The control batch that ends a transaction in one partition.
namespace daftar::record {

enum class Outcome : std::int16_t { kAbort = 0, kCommit = 1 };

struct Marker {
  ProducerId producer{};
  std::int16_t producer_epoch = 0;
  Outcome outcome = Outcome::kAbort;
  std::int32_t coordinator_epoch = 0;
};

Bytes build_marker(const Marker& marker, Timestamp now);
// Nothing if compaction has emptied the control batch.
std::optional<Marker> read_marker(const Batch& batch);

}  // namespace daftar::record
