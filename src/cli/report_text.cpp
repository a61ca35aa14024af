#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "report.h"

namespace daftar::cli {
namespace {

using Lines = std::vector<std::vector<std::string>>;

struct CellText {
  std::string operator()(std::monostate /*nothing*/) const { return "-"; }
  std::string operator()(bool truth) const { return truth ? "true" : "false"; }
  std::string operator()(std::int64_t number) const { return std::to_string(number); }
  std::string operator()(double number) const { return fmt::format("{}", number); }
  std::string operator()(const std::string& text) const { return printable(text); }
  std::string operator()(const Cell::Numbers& numbers) const {
    return fmt::format("[{}]", fmt::join(numbers, " "));
  }
  std::string operator()(const Cell::Words& words) const {
    return printable(fmt::format("{}", fmt::join(words, ",")));
  }

  std::string operator()(Millis time) const {
    const std::int64_t seconds = std::max<std::int64_t>(time.count(), 0) / 1000;
    const std::int64_t minutes = seconds / 60;
    const std::int64_t hours = minutes / 60;
    if (hours >= 24) return fmt::format("{}d{:02}h", hours / 24, hours % 24);
    if (hours > 0) return fmt::format("{}h{:02}m", hours, minutes % 60);
    return minutes > 0 ? fmt::format("{}m{:02}s", minutes, seconds % 60) : fmt::format("{}s", seconds);
  }
};

std::string text_of(const Cell& cell) { return std::visit(CellText{}, cell.value); }

// Counts the characters of UTF-8.
std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0) != 0x80; }));
}

std::string aligned(const Lines& lines) {
  constexpr std::size_t kGap = 2;
  std::vector<std::size_t> widths(lines.empty() ? 0 : lines[0].size());
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) widths.at(i) = std::max(widths.at(i), width_of(line[i]));
  }
  std::string text;
  for (const auto& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i)
      text.append(line[i]).append(widths[i] - width_of(line[i]) + kGap, ' ');
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace

std::string to_text(const Table& table) {
  Lines lines(1);
  for (const Heading& heading : table.headings) lines[0].emplace_back(heading.text);
  for (const Row& row : table.rows)
    std::ranges::transform(row, std::back_inserter(lines.emplace_back()), text_of);
  return aligned(lines);
}

std::string to_text(const Facts& facts) {
  Lines lines;
  for (const auto& [heading, cell] : facts) lines.push_back({std::string{heading.text}, text_of(cell)});
  return aligned(lines);
}

std::string to_text(const std::vector<Description>& descriptions) {
  std::string text;
  for (const Description& description : descriptions) {
    const auto add = [&](std::string_view title, const std::string& part) {
      if (!text.empty()) text += '\n';
      if (description.titled) text += fmt::format("{}\n{}\n", title, std::string(title.size(), '='));
      text += part;
    };
    if (!description.facts.empty()) add("SUMMARY", to_text(description.facts));
    for (const auto& [title, table] : description.tables) {
      if (!table.rows.empty()) add(title.text, to_text(table));
    }
  }
  return text;
}

std::string printable(std::string_view text) {
  // The controls from U+0080 to U+009F are C2 and then their own byte.
  unsigned char last = 0;
  const bool controls = std::ranges::any_of(text, [&](unsigned char byte) {
    return (std::exchange(last, byte) == 0xc2 && byte < 0xa0) || byte < 0x20 || byte == 0x7f;
  });
  return controls ? fmt::format("{:?}", text) : std::string{text};
}

}  // namespace daftar::cli
