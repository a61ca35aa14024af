#pragma once

#include "daftar/base/log.h"
#include "daftar/base/result.h"
#include "daftar/storage/reader.h"

namespace daftar::partition {

// Turns what reading may throw into the refusal that a client should get.
template <class Read>
auto refusing_failures(const storage::Log& log, Read read) -> decltype(read()) {
  try {
    return read();
  } catch (const storage::Damaged& damage) {
    return refuse(ErrorCode::kCorruptMessage, "{}", damage.what());
  } catch (const storage::IoError& error) {
    logging::error("cannot read {}: {}", log.name(), error.what());
    return refuse(ErrorCode::kKafkaStorageError, "{}", error.what());
  }
}

}  // namespace daftar::partition
