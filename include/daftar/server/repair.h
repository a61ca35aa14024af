#pragma once

#include <filesystem>

#include "daftar/storage/repair.h"

namespace daftar::server {

// Repairs a real data directory, whose lock it takes. Throws std::runtime_error with one line for the
// operator.
storage::Report repair(const std::filesystem::path& directory);

}  // namespace daftar::server
