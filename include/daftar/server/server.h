#pragma once

#include "daftar/config/load.h"

namespace daftar::server {

// Runs a broker until SIGTERM or SIGINT, and returns the process's exit status. `config` is what `sources`
// came to, and SIGHUP reads those again. Call it before any other thread is started. If it cannot start, it
// logs one line that says why.
int serve(const config::Sources& sources, const config::ServerConfig& config);

}  // namespace daftar::server
