#include "text_file.h"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "daftar/base/bytes.h"
#include "daftar/config/text.h"
#include "failure.h"

namespace daftar::cli {

std::string_view without_mark(std::string_view text, std::string_view source) {
  constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw Failure(fmt::format("{} is in UTF-16. Save it as UTF-8", source));
  }
  return text.substr(text.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0);
}

std::vector<std::string> read_lines(const std::string& path) {
  constexpr std::size_t kLargest = 16 * kMiB;
  std::ifstream file{path, std::ios::binary};
  std::string text;
  for (std::array<char, 4 * kKiB> block{}; file && text.size() <= kLargest;) {
    text.append(block.data(), static_cast<std::size_t>(file.read(block.data(), block.size()).gcount()));
  }
  const std::string source = config::quote(path);
  if (text.size() > kLargest) throw Failure(fmt::format("{} is larger than 16 MiB", source));
  if (!file.eof())
    throw Failure(fmt::format("cannot read {}: {}", source, std::generic_category().message(errno)));

  std::vector<std::string> lines;
  for (std::string_view rest = without_mark(text, source); !rest.empty();) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.emplace_back(line);
  }
  return lines;
}

}  // namespace daftar::cli
