#pragma once

#include <algorithm>

#include "daftar/broker/services.h"
#include "daftar/catalog/catalog.h"
#include "daftar/storage/store.h"

namespace daftar::broker {

// The store cannot see the broker's settings, so whatever may have changed them calls this.
inline void follow_disk_limit(const Services& services) {
  const std::int64_t limit = services.catalog.broker_config()->disk_max_bytes;
  services.store.limit_disk(static_cast<std::uint64_t>(std::max<std::int64_t>(limit, 0)));
}

}  // namespace daftar::broker
