#include "record_format.h"

#include <array>
#include <bit>
#include <ctime>

#include "daftar/record/headers.h"
#include "format.h"

namespace daftar::cli {
namespace {

using record::BatchHeader;
using Number = std::int64_t (*)(const Shown&);
using Text = ByteView (*)(const Shown&);

Text text_field(char field) {
  if (field == 't') return [](const Shown& shown) { return ByteView{shown.partition.topic}; };
  if (field == 'k') return [](const Shown& shown) { return shown.record.key.value_or(ByteView{}); };
  if (field == 'v') return [](const Shown& shown) { return shown.record.value.value_or(ByteView{}); };
  return nullptr;
}

Number number_field(char field) {
  using Long = std::int64_t;
  static constexpr auto kFields = std::to_array<std::pair<char, Number>>({
      {'T', [](const Shown& shown) -> Long { return std::ssize(shown.partition.topic); }},
      {'K', [](const Shown& shown) -> Long { return std::ssize(shown.record.key.value_or("")); }},
      {'V', [](const Shown& shown) -> Long { return std::ssize(shown.record.value.value_or("")); }},
      {'H',
       [](const Shown& shown) -> Long { return std::ssize(record::read_headers(shown.record.headers)); }},
      {'p', [](const Shown& shown) -> Long { return shown.partition.index; }},
      {'o', [](const Shown& shown) -> Long { return raw(shown.record.offset); }},
      {'e', [](const Shown& shown) -> Long { return raw(shown.batch.leader_epoch); }},
      {'d', [](const Shown& shown) -> Long { return shown.record.timestamp; }},
      {'x', [](const Shown& shown) -> Long { return raw(shown.batch.producer); }},
      {'y', [](const Shown& shown) -> Long { return shown.batch.producer_epoch; }},
      {'[', [](const Shown& shown) -> Long { return raw(shown.fetched.log_start_offset); }},
      {'|', [](const Shown& shown) -> Long { return raw(shown.fetched.last_stable_offset); }},
      {']', [](const Shown& shown) -> Long { return raw(shown.fetched.high_watermark); }},
      {'i', [](const Shown& shown) -> Long { return shown.number; }},
  });
  for (const auto& [letter, number] : kFields) {
    if (letter == field) return number;
  }
  return nullptr;
}

// The pattern stands between brackets or hashes, as in `strftime[%F]`. The time is in UTC.
RecordFormat calendar_time(const Token& token, std::string_view wrapped) {
  const std::size_t depth = wrapped.empty() ? 0 : wrapped.find_first_not_of(wrapped[0]);
  const std::size_t kind =
      wrapped.empty() ? std::string_view::npos : std::string_view{"[{#"}.find(wrapped[0]);
  if (kind == std::string_view::npos || depth > wrapped.size() / 2 ||
      !wrapped.ends_with(std::string(depth, "]}#"[kind]))) {
    token.reject("needs brackets, as in %d{strftime[%F %T]}");
  }
  return [pattern = std::string{wrapped.substr(depth, wrapped.size() - 2 * depth)}](const Shown& shown,
                                                                                    std::string& out) {
    const std::time_t seconds = shown.record.timestamp / 1000;
    std::tm parts{};
    ::gmtime_r(&seconds, &parts);
    const std::size_t at = out.size();
    out.resize(at + 32 * (pattern.size() + 1));
    out.resize(at + std::strftime(&out[at], out.size() - at, pattern.c_str(), &parts));
  };
}

RecordFormat attribute(const Token& token) {
  const std::size_t semicolon = token.text.find(';');
  const std::string name = token.text.substr(0, semicolon);
  if (token.text == "compression") {
    return [](const Shown& shown, std::string& out) {
      out += std::array{"none", "gzip", "snappy", "lz4", "zstd"}.at(raw(shown.batch.codec()));
    };
  }
  const std::uint16_t mask = name == "compression"         ? BatchHeader::kCodecMask
                             : name == "timestamp-type"    ? BatchHeader::kLogAppendTime
                             : name == "transactional-bit" ? BatchHeader::kTransactional
                                                           : 0;
  if (mask == 0) token.reject("names none of compression, timestamp-type and transactional-bit");
  const NumberStyle style{token, semicolon == std::string::npos ? "" : token.text.substr(semicolon + 1)};
  return [mask, style](const Shown& shown, std::string& out) {
    style.write((shown.batch.attributes & mask) >> std::countr_zero(mask), out);
  };
}

RecordFormat each_header(const Token& token) {
  if (token.text.empty()) token.reject("needs a format for each header, as in %h{%k=%v }");
  return [inner = record_format(token.text)](const Shown& shown, std::string& out) {
    for (const auto& [key, value] : record::read_headers(shown.record.headers)) {
      const record::Record header{shown.record.offset, shown.record.timestamp, key, value};
      inner({shown.partition, shown.batch, header, shown.fetched, shown.number}, out);
    }
  };
}

RecordFormat step_for(const Token& token) {
  constexpr std::string_view kCalendar = "strftime";
  if (token.field == 0) return [text = token.text](const Shown& /*shown*/, std::string& out) { out += text; };
  if (token.field == 'h') return each_header(token);
  if (token.field == 'a') return attribute(token);
  if (token.field == 'd' && token.text.starts_with(kCalendar))
    return calendar_time(token, std::string_view{token.text}.substr(kCalendar.size()));
  if (const Text text = text_field(token.field)) {
    return [text, style = TextStyle{token}](const Shown& shown, std::string& out) {
      style.write(text(shown), out);
    };
  }
  const Number number = number_field(token.field);
  if (number == nullptr) token.reject("is no field");
  return [number, style = NumberStyle{token, token.text}](const Shown& shown, std::string& out) {
    style.write(number(shown), out);
  };
}

}  // namespace

RecordFormat record_format(std::string_view format) {
  std::vector<RecordFormat> steps;
  for (const Token& token : tokenize(format)) steps.push_back(step_for(token));
  return [steps = std::move(steps)](const Shown& shown, std::string& out) {
    for (const RecordFormat& step : steps) step(shown, out);
  };
}

}  // namespace daftar::cli
