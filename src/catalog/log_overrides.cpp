#include "log_overrides.h"

#include "daftar/base/log.h"
#include "daftar/config/text.h"

namespace daftar::catalog {

void log_overrides(std::string_view owner, const config::Properties& before, const config::Properties& after,
                   config::FindSetting find) {
  for (const auto& [key, value] : before) {
    if (!after.contains(key)) logging::info("{}: {} is no longer overridden", owner, config::quote(key));
  }
  for (const auto& [key, value] : after) {
    const auto old = before.find(key);
    if (old != before.end() && old->second == value) continue;
    const config::Setting* setting = find(key);
    if (setting == nullptr) {
      logging::warn("{}: {} is stored, but is unknown and has no effect", owner, config::quote(key));
      continue;
    }
    logging::info("{}: {} changed from {} to {}{}", owner, key,
                  old == before.end() ? "the inherited value" : config::quote(old->second),
                  config::quote(value), config::has_effect(*setting) ? "" : ", which has no effect here");
  }
}

}  // namespace daftar::catalog
