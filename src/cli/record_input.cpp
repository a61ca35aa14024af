#include "record_input.h"

#include <fmt/core.h>

#include <algorithm>

#include "daftar/config/text.h"
#include "daftar/config/units.h"
#include "failure.h"
#include "text_file.h"

namespace daftar::cli {
namespace {

// Each of the second counts the field at its place in the first.
constexpr std::string_view kCounted = "tkvh";
constexpr std::string_view kCounts = "TKVH";
constexpr std::uint64_t kMostHeaders = 65'536;

// Takes the line break off a format that reads lines.
bool take_line_break(std::vector<Token>& tokens) {
  std::int64_t breaks = 0;
  for (const Token& token : tokens) {
    if (token.field == 0) {
      breaks += std::ranges::count(token.text, '\n') + std::ranges::count(token.text, '\r');
    } else if (token.field == 'h' ? token.text.find("\\n") != std::string::npos
                                  : std::string_view{"TKV"}.find(token.field) != std::string_view::npos) {
      return false;
    }
  }
  if (breaks != 1 || tokens.back().field != 0 || !tokens.back().text.ends_with('\n')) return false;
  tokens.back().text.pop_back();
  if (tokens.back().text.empty()) tokens.pop_back();
  return true;
}

}  // namespace

RecordInput::RecordInput(std::string_view format, Tidiness tidiness, Scanner::Source source)
    : tidiness_(tidiness), stream_(std::move(source)) {
  std::vector<Token> tokens = tokenize(format);
  by_line_ = take_line_break(tokens);
  steps_ = compile(tokens, "tkvhTKVHp");
  if (!reads('k') && !reads('v')) throw Misuse(R"(the format needs %v or %k, as in '%k %v\n')");
}

std::vector<RecordInput::Step> RecordInput::compile(const std::vector<Token>& tokens,
                                                    std::string_view allowed) {
  std::vector<Step> steps;
  std::string seen;
  for (auto token = tokens.begin(); token != tokens.end(); ++token) {
    Step& step = steps.emplace_back(*token);
    const char field = token->field;
    if (field == 0) continue;
    if (allowed.find(field) == std::string_view::npos) token->reject("cannot be read here");
    if (seen.find(field) != std::string::npos) token->reject("comes twice");
    seen += field;
    const std::size_t slot = kCounted.find(field);
    if (slot == std::string_view::npos) {
      const std::int64_t fixed = config::parse_quantity(token->text, {}).value_or(-1);
      if (fixed >= 0) step.fixed = fixed;
      if (fixed < 0) step.number.emplace(*token, token->text);
      continue;
    }
    step.sized = seen.find(kCounts[slot]) != std::string::npos;
    if (field == 'h') {
      if (!step.sized) token->reject("needs a count before it, as in %H{2}%h{%k=%v;}");
      step.each_header = compile(tokenize(token->text), "kvKV");
      continue;
    }
    step.text.emplace(*token);
    if (step.sized || token + 1 == tokens.end()) continue;
    if (token[1].field != 0) token->reject("needs a size before it, or text after it");
    step.delimiter = (++token)->text;
  }
  return steps;
}

bool RecordInput::reads(char field) const {
  return std::ranges::any_of(steps_, [&](const Step& step) { return step.token.field == field; });
}

const RecordInput::Fields* RecordInput::next() {
  fields_.headers.clear();
  if (!by_line_) {
    if (stream_.at_end()) return nullptr;
    ++position_;
    const std::uint64_t before = stream_.taken();
    follow(steps_, stream_, fields_);
    if (stream_.taken() == before) reject("takes none of the input");
    return &fields_;
  }
  const std::optional<ByteView> line = next_line();
  if (!line) return nullptr;
  Scanner in{*line};
  follow(steps_, in, fields_);
  if (!in.at_end()) reject(fmt::format("goes on with {}", config::quote(in.take_rest())));
  return &fields_;
}

std::optional<ByteView> RecordInput::next_line() {
  while (!stream_.at_end()) {
    const std::optional<ByteView> whole = stream_.take_through("\n");
    ByteView line = whole ? *whole : stream_.take_rest();
    ++position_;
    if (tidiness_.verbatim) return line;
    if (position_ == 1) line = without_mark(line, "the input");
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (position_ == 1 && !whole && line.find('\r') != ByteView::npos) {
      throw Failure(R"(the input's lines end in CR alone. End --format with \r, or add --verbatim)");
    }
    if (line.find_first_not_of(" \t") != ByteView::npos || tidiness_.keep_blank_lines) return line;
    ++blank_lines_;
  }
  return std::nullopt;
}

void RecordInput::follow(const std::vector<Step>& steps, Scanner& in, Fields& into) const {
  Sizes sizes{};
  for (const Step& step : steps) {
    const char field = step.token.field;
    if (step.text) {
      std::optional<Bytes>& text = field == 'v' ? into.value : field == 'k' ? into.key : into.topic;
      read_text(step, in, step.sized ? sizes.at(kCounted.find(field)) : 0, &step == &steps.back(),
                text ? *text : text.emplace());
    } else if (field == 0) {
      if (in.take(step.token.text.size()) != step.token.text)
        reject(fmt::format("lacks {}", config::quote(step.token.text)));
    } else if (field == 'h') {
      if (sizes.back() > kMostHeaders) reject(fmt::format("has over {} headers", kMostHeaders));
      for (std::uint64_t i = 0; i < sizes.back(); ++i) {
        Fields header;
        follow(step.each_header, in, header);
        into.headers.emplace_back(header.key.value_or(""), header.value.value_or(""));
      }
    } else if (field == 'p') {
      into.partition = static_cast<std::int32_t>(std::min<std::uint64_t>(read_number(step, in), INT32_MAX));
    } else {
      sizes.at(kCounts.find(field)) = read_number(step, in);
    }
  }
}

std::uint64_t RecordInput::read_number(const Step& step, Scanner& in) const {
  if (step.fixed) return *step.fixed;
  const std::optional<ByteView> text =
      step.number->width() == 0 ? in.take_digits() : in.take(step.number->width());
  const std::optional<std::uint64_t> number = text ? step.number->read(*text) : std::nullopt;
  if (!number) reject(fmt::format("has no number for %{}", step.token.field));
  return *number;
}

void RecordInput::read_text(const Step& step, Scanner& in, std::uint64_t size, bool last, Bytes& into) const {
  std::optional<ByteView> text;
  if (step.sized) {
    text = in.take(size);
    if (!text) reject(fmt::format("ends within the {} bytes of %{}", size, step.token.field));
  } else if (!step.delimiter.empty()) {
    text = in.take_through(step.delimiter);
    // A stream's last record may lack its end.
    if (!text && (by_line_ || !last))
      reject(fmt::format("has no {} after %{}", config::quote(step.delimiter), step.token.field));
  }
  if (!step.text->read(text ? *text : in.take_rest(), into))
    reject(fmt::format("has a %{} that is not {}", step.token.field, step.token.text));
}

void RecordInput::reject(std::string_view why) const {
  throw Failure(fmt::format("{} {} of the input does not fit --format: it {}", by_line_ ? "line" : "record",
                            position_, why));
}

}  // namespace daftar::cli
