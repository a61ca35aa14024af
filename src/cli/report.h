#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "daftar/base/bytes.h"
#include "daftar/base/environment.h"

// What commands have to show, described once for both tables and JSON.
namespace daftar::cli {

// Nothing is a dash or null. A length of time reads as `2h05m` in a table, and is seconds in JSON.
struct Cell {
  using Numbers = std::vector<std::int32_t>;
  using Words = std::vector<std::string>;

  Cell() = default;
  Cell(bool truth) : value(truth) {}
  template <Scalar T>
  Cell(T number) : value(static_cast<std::int64_t>(number)) {}
  Cell(double number) : value(number) {}
  Cell(Millis time) : value(time) {}
  Cell(std::string text) : value(std::move(text)) {}
  Cell(std::string_view text) : value(std::string{text}) {}
  Cell(const char* text) : value(std::string{text}) {}
  Cell(Numbers numbers) : value(std::move(numbers)) {}
  Cell(Words words) : value(std::move(words)) {}
  template <class T>
  Cell(const std::optional<T>& maybe) : Cell(maybe ? Cell(*maybe) : Cell()) {}

  std::variant<std::monostate, bool, std::int64_t, double, Millis, std::string, Numbers, Words> value;
};
using Row = std::vector<Cell>;

// In JSON `LOG-END-OFFSET` is `log_end_offset`, unless there is a key.
struct Heading {
  Heading(const char* shown, std::string_view in_json = {}) : text(shown), key(in_json) {}

  std::string_view text;
  std::string_view key;
};

struct Table {
  std::vector<Heading> headings;
  std::vector<Row> rows;
};

using Facts = std::vector<std::pair<Heading, Cell>>;

// Of one thing. In JSON it is an object of the facts, with each table under its title.
struct Description {
  Facts facts;
  std::vector<std::pair<Heading, Table>> tables;
  bool titled = false;  // Whether text shows the titles.
};

std::string to_text(const Table& table);
std::string to_text(const Facts& facts);
std::string to_text(const std::vector<Description>& descriptions);

std::string to_json(const Table& table);
std::string to_json(const Facts& facts);
std::string to_json(const std::vector<Description>& descriptions);
// With no line break but the last.
std::string to_json_line(const Facts& facts);
// With its quotes. Nothing unless the bytes are UTF-8.
std::optional<std::string> to_json_string(ByteView bytes);

// The text itself, or its escaped form if it could move a terminal's cursor.
std::string printable(std::string_view text);

}  // namespace daftar::cli
