#include <fmt/core.h>

#include <cctype>

#include "json.h"
#include "report.h"

namespace daftar::cli {
namespace {

struct CellJson {
  Json operator()(std::monostate /*nothing*/) const { return {}; }
  Json operator()(Millis time) const { return std::chrono::duration<double>(time).count(); }
  Json operator()(const auto& value) const { return Json(value); }
};

std::string key_of(const Heading& heading) {
  if (!heading.key.empty()) return std::string{heading.key};
  std::string key;
  for (const unsigned char letter : heading.text)
    key += letter == '-' ? '_' : static_cast<char>(std::tolower(letter));
  return key;
}

Json json_of(const Facts& facts) {
  Json object = Json::object();
  for (const auto& [heading, cell] : facts) object[key_of(heading)] = std::visit(CellJson{}, cell.value);
  return object;
}

Json json_of(const Table& table) {
  Json list = Json::array();
  for (const Row& row : table.rows) {
    Facts facts;
    for (std::size_t i = 0; i < row.size(); ++i) facts.emplace_back(table.headings.at(i), row[i]);
    list.push_back(json_of(facts));
  }
  return list;
}

}  // namespace

std::string with_controls_escaped(std::string json) {
  constexpr char kDelete = '\x7f';
  constexpr char kLead = '\xc2';  // In UTF-8, U+0080 to U+00BF are this and then their own byte.
  if (json.find(kDelete) == std::string::npos && json.find(kLead) == std::string::npos) return json;
  std::string escaped;
  for (const char letter : json) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool ends_control = byte < 0xa0 && escaped.ends_with(kLead);
    if (ends_control) escaped.pop_back();
    if (ends_control || letter == kDelete) {
      escaped += fmt::format("\\u{:04x}", byte);
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

std::string to_json(const Table& table) { return dump(json_of(table)); }

std::string to_json(const Facts& facts) { return dump(json_of(facts)); }

std::string to_json(const std::vector<Description>& descriptions) {
  Json list = Json::array();
  for (const Description& description : descriptions) {
    Json object = json_of(description.facts);
    for (const auto& [title, table] : description.tables) object[key_of(title)] = json_of(table);
    list.push_back(std::move(object));
  }
  return dump(list);
}

std::string to_json_line(const Facts& facts) { return dump(json_of(facts), kOneLine); }

std::optional<std::string> to_json_string(ByteView bytes) {
  try {
    return with_controls_escaped(Json(bytes).dump());
  } catch (const Json::type_error&) {
    return std::nullopt;
  }
}

}  // namespace daftar::cli
