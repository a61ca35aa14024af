#include "daftar/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "daftar/base/ids.h"
#include "daftar/base/result.h"

namespace daftar {
namespace logging {
namespace {

std::atomic<Level> least_level = Level::kInfo;
std::atomic<Format> line_format = Format::kText;

// Each format has a logger of its own, so that a line is whole in one of them even while the format changes.
spdlog::logger logger_with(const std::string& pattern) {
  spdlog::logger made{"daftar", std::make_shared<spdlog::sinks::stderr_color_sink_mt>()};
  made.set_pattern(pattern);
  made.set_level(spdlog::level::debug);
  return made;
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
    } else if (byte >= 0x80 && byte < 0xa0 && line.ends_with('\xc2')) {  // Terminals obey these too.
      line.pop_back();
      line += fmt::format("\\u{:04x}", byte);
    } else {
      line += letter;
    }
  }
  return line;
}

// Bytes that are not UTF-8 become U+FFFD.
std::string as_json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

Level level() { return least_level; }
void set_level(Level level) { least_level = level; }
void set_format(Format format) { line_format = format; }

void write(Level level, fmt::string_view format, fmt::format_args args) {
  if (level < least_level) return;
  const std::string message = fmt::vformat(format, args);
  if (line_format == Format::kJson) {
    static spdlog::logger json =
        logger_with(R"({"time":"%Y-%m-%dT%H:%M:%S.%e%z","level":"%l","message":%v})");
    json.log(to_spdlog(level), as_json_string(message));
  } else {
    static spdlog::logger text = logger_with("%Y-%m-%dT%H:%M:%S.%e%z %^%-7l%$ %v");
    text.log(to_spdlog(level), on_one_line(message));
  }
}

}  // namespace logging

void abort_on_broken(const char* promise, std::source_location where) {
  logging::set_level(logging::Level::kError);
  logging::error("bug: it should hold that {} ({}:{})", promise, where.file_name(), where.line());
  std::abort();
}

}  // namespace daftar
