#include "root_logger.h"

#include <algorithm>
#include <array>

#include "daftar/base/log.h"
#include "daftar/config/text.h"

namespace daftar::broker {
namespace {

using logging::Level;

struct NamedLevel {
  std::string_view name;
  Level level;
};

// A level is shown by the first of its names.
constexpr auto kLevels = std::to_array<NamedLevel>({{"FATAL", Level::kOff},
                                                    {"ERROR", Level::kError},
                                                    {"WARN", Level::kWarn},
                                                    {"INFO", Level::kInfo},
                                                    {"DEBUG", Level::kDebug},
                                                    {"TRACE", Level::kDebug}});

Result<Level> level_set_by(const config::Edit& edit) {
  const bool sets = edit.operation == config::Operation::kSet;
  if (edit.key != kRootLogger && (sets || edit.operation == config::Operation::kDelete)) {
    return refuse(ErrorCode::kInvalidConfig, "there is no logger {}, only {}", config::quote(edit.key),
                  kRootLogger);
  }
  if (!sets)
    return refuse(ErrorCode::kInvalidRequest, "the level of the {} logger can only be set", kRootLogger);
  const auto* named = std::ranges::find(kLevels, edit.value, &NamedLevel::name);
  if (named != kLevels.end()) return named->level;
  return refuse(ErrorCode::kInvalidConfig,
                "the level cannot be {}: it must be FATAL, ERROR, WARN, INFO, DEBUG or TRACE",
                config::quote(edit.value));
}

}  // namespace

std::string_view root_logger_level() {
  return std::ranges::find(kLevels, logging::level(), &NamedLevel::level)->name;
}

Result<> alter_root_logger(const config::Alteration& alteration, bool validate_only) {
  if (alteration.replaces_all)
    return refuse(ErrorCode::kInvalidRequest, "loggers need IncrementalAlterConfigs");
  Result<Level> level;
  for (const config::Edit& edit : alteration.edits) {
    level = level_set_by(edit);
    if (!level) return refusal_of(level);
  }
  if (validate_only || alteration.edits.empty()) return {};
  logging::warn("a client sets the log level to {}", alteration.edits.back().value);
  logging::set_level(*level);
  return {};
}

}  // namespace daftar::broker
