#pragma once

#include <string_view>

#include "daftar/config/settings.h"

namespace daftar::catalog {

// Logs a line for each override that differs. The value of an unknown key is left out, as it may be a secret.
void log_overrides(std::string_view owner, const config::Properties& before, const config::Properties& after,
                   config::FindSetting find);

}  // namespace daftar::catalog
