#pragma once

#include "daftar/base/bytes.h"

namespace daftar::queue {

// A batch that the broker has made for one partition of a topic.
struct Parcel {
  std::int32_t partition = 0;
  Bytes batch;
};

}  // namespace daftar::queue
