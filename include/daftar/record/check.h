#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "daftar/base/buffer.h"
#include "daftar/base/memory_budget.h"
#include "daftar/base/result.h"
#include "daftar/record/batch.h"

// The one look that the broker takes inside a produced batch. It keeps out what consumers would fail on.
namespace daftar::record {

// What a topic and a request's version ask of a batch.
struct ProduceRules {
  std::size_t max_batch_bytes = std::numeric_limits<std::size_t>::max();     // As sent, and as stored.
  std::size_t max_inflated_bytes = std::numeric_limits<std::size_t>::max();  // Of a compressed batch.
  std::size_t* inflated_bytes = nullptr;  // If set, it is raised by the work of inflating, successful or not.
  // If set, a batch that inflates to much draws on it, and gets kRequestTimedOut while there is too little.
  MemoryShare* inflating = nullptr;
  bool require_keys = false;
  bool allow_zstd = true;

  Timestamp now = 0;
  bool log_append_time = false;
  // How far a record's own time may lie from `now`, unless `log_append_time` replaces it.
  std::int64_t before_max_ms = std::numeric_limits<std::int64_t>::max();
  std::int64_t after_max_ms = std::numeric_limits<std::int64_t>::max();

  std::optional<Codec> target_codec;  // None keeps the producer's.
  int level = 0;                      // On the target codec's scale in Kafka. Zero is its default.
};

// The header is ready to store but for its base offset and leader epoch, which the CRC does not cover.
struct CheckedBatch {
  Batch batch;
  Buffer rewritten;  // Owns `batch.body` if the codec was changed. If not, the body is the caller's bytes.
};

struct RecordFault {
  std::int32_t index = 0;  // Within the batch.
  std::string message;
};

// Checks one partition's bytes from a Produce request, apart from the producer's sequence. If particular
// records cause the refusal, the first few are appended to `faults`. Any thread may call it.
Result<CheckedBatch> check_produced(ByteView records, const ProduceRules& rules,
                                    std::vector<RecordFault>& faults);

}  // namespace daftar::record
