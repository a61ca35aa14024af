#include "daftar/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "daftar/base/ids.h"
#include "daftar/base/result.h"

namespace daftar {
namespace logging {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made{"daftar", std::make_shared<spdlog::sinks::stderr_color_sink_mt>()};
    made.set_pattern("%Y-%m-%dT%H:%M:%S.%e%z %^%-7l%$ %v");
    return made;
  }();
  return instance;
}

constexpr std::array kLevels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                             spdlog::level::err, spdlog::level::off};

spdlog::level::level_enum to_spdlog(Level level) { return kLevels.at(raw(level)); }

std::string on_one_line(std::string_view text) {
  std::string line;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < 0x20 || byte == 0x7f) {
      line += fmt::format("\\x{:02x}", byte);
    } else {
      line += letter;
    }
  }
  return line;
}

}  // namespace

Level level() { return static_cast<Level>(std::ranges::find(kLevels, logger().level()) - kLevels.begin()); }

void set_level(Level level) { logger().set_level(to_spdlog(level)); }

void write(Level level, fmt::string_view format, fmt::format_args args) {
  if (!logger().should_log(to_spdlog(level))) return;
  logger().log(to_spdlog(level), on_one_line(fmt::vformat(format, args)));
}

}  // namespace logging

void abort_on_broken(const char* promise, std::source_location where) {
  logging::set_level(logging::Level::kError);
  logging::error("bug: it should hold that {} ({}:{})", promise, where.file_name(), where.line());
  std::abort();
}

}  // namespace daftar
