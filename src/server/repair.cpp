#include "daftar/server/repair.h"

#include <sys/stat.h>
#include <unistd.h>

#include "daftar/base/log.h"
#include "daftar/broker/repair.h"
#include "daftar/storage/posix_file_system.h"
#include "host.h"

namespace daftar::server {

storage::Report repair(const std::filesystem::path& directory) {
  storage::PosixFileSystem untouched{directory, storage::PosixFileSystem::Role::kOnlooker};
  storage::require_data_directory(untouched);
  if (struct stat status{};
      ::geteuid() == 0 && ::stat(directory.c_str(), &status) == 0 && status.st_uid != 0) {
    throw storage::CannotOpen(fmt::format(
        "it belongs to user {}, whose broker could not use files that root made; repair it as that user",
        status.st_uid));
  }
  logging::set_level(logging::Level::kError);  // The report says the rest.
  storage::PosixFileSystem file_system{directory};
  SystemClock clock;
  SystemRandom random;
  return broker::repair(file_system, clock, random);
}

}  // namespace daftar::server
