#include <cstdlib>

#include "commands.h"
#include "daftar/base/log.h"
#include "daftar/server/server.h"

namespace daftar::cli {

int serve(const config::Sources& sources) {
  const config::Loaded loaded = config::load(sources);
  logging::set_format(loaded.config.broker.log_format);
  if (loaded.errors.empty()) logging::set_level(loaded.config.broker.log_level);
  for (const config::Note& warning : loaded.warnings) logging::warn("{}", to_string(warning));
  for (const config::Note& error : loaded.errors) logging::error("{}", to_string(error));
  return loaded.errors.empty() ? server::serve(sources, loaded.config) : EXIT_FAILURE;
}

}  // namespace daftar::cli
