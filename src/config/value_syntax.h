#pragma once

#include "daftar/config/settings.h"

namespace daftar::config {

// `text` as Kafka prints it, if the setting allows it. `key` is the name that it was given under.
Result<std::string> normalize(const Setting& setting, std::string_view key, std::string_view text,
                              Syntax syntax);

}  // namespace daftar::config
