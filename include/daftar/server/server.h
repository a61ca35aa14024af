#pragma once

#include "daftar/config/server_config.h"

namespace daftar::server {

// Runs a broker until SIGTERM or SIGINT, and returns the process's exit status. Call it before any other
// thread is started. If it cannot start, it logs one line that says why.
int serve(const config::ServerConfig& config);

}  // namespace daftar::server
