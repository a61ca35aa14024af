#pragma once

#include "daftar/config/settings.h"

// Parts of `group_settings`.
namespace daftar::config {

std::span<const Setting> share_settings();  // Kafka's, for share groups.
std::span<const Setting> queue_settings();  // Dead letters, and Daftar's own.

}  // namespace daftar::config
