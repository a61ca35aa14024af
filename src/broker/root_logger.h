#pragma once

#include <string_view>

#include "daftar/config/alter.h"

// The process's log, as the one logger that Kafka's tools can see. As in Kafka, a restart forgets its level.
namespace daftar::broker {

inline constexpr std::string_view kRootLogger = "root";

std::string_view root_logger_level();
Result<> alter_root_logger(const config::Alteration& alteration, bool validate_only);

}  // namespace daftar::broker
