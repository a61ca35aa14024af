#pragma once

#include "daftar/storage/file_system.h"

namespace daftar::storage {

// Copies a data directory into an empty one, as it stood at the end of one round of its journal. That round
// is no earlier than any that was committed before the call. The source is only read, and its broker, if one
// is running, takes no part. Throws std::runtime_error with one line for the operator, and no broker starts
// on what is then left.
void back_up(FileSystem& from, FileSystem& to);

// Throws the same unless the directory is empty.
void require_room_for_backup(FileSystem& to);

}  // namespace daftar::storage
