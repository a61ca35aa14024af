#pragma once

#include <optional>

#include "daftar/storage/log.h"

namespace daftar::storage {

// A negative limit is none.
struct Retention {
  std::int64_t max_age_ms = -1;
  std::int64_t max_bytes = -1;
  std::optional<Offset> hold;  // Whatever the limits say, the records from here on stay.
};

// Where the log should start. Whole segments go, oldest first, and the last is no exception.
Offset retained_start(const LogState& state, const Retention& retention, Timestamp now);

}  // namespace daftar::storage
