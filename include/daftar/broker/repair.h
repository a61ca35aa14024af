#pragma once

#include "daftar/storage/repair.h"

// Checking and mending a stopped broker's data directory, on the calling thread.
namespace daftar::broker {

storage::Report verify(storage::FileSystem& file_system);

// Storage's repair, after which the catalog and the transactions are brought in line with the logs that are
// left.
storage::Report repair(storage::FileSystem& file_system, Clock& clock, Random& random);

}  // namespace daftar::broker
