#pragma once

#include "daftar/config/settings.h"

namespace daftar::config {

// The rows of `broker_settings` for access rules, logins and limits on connections.
std::span<const Setting> security_settings();

}  // namespace daftar::config
