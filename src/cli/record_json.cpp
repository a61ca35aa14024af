#include <fmt/format.h>

#include <algorithm>

#include "daftar/record/headers.h"
#include "daftar/security/crypto.h"
#include "record_format.h"
#include "report.h"

// A record's few members are joined here, as building a document for each would cost several times as much.
namespace daftar::cli {
namespace {

class Object {
 public:
  Object(std::string& out, bool indented) : out_(out), indented_(indented) { out_ += '{'; }

  void number(std::string_view name, std::int64_t value) {
    const fmt::format_int digits{value};
    member(name).append(digits.data(), digits.size());
  }

  void bytes(std::string_view name, std::optional<ByteView> value) {
    const auto plain = [](char letter) {
      return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
    };
    if (!value) {
      member(name) += "null";
    } else if (std::ranges::all_of(*value, plain)) {
      member(name).append(1, '"').append(*value) += '"';
    } else if (const std::optional<std::string> quoted = to_json_string(*value)) {
      member(name) += *quoted;
    } else {
      bytes(fmt::format("{}_base64", name), security::to_base64(*value));
    }
  }

  std::string& member(std::string_view name) {
    if (!std::exchange(first_, false)) out_ += ',';
    return out_.append(indented_ ? "\n  \"" : "\"").append(name).append(indented_ ? "\": " : "\":");
  }

  void end() { out_ += indented_ ? "\n}" : "}"; }

 private:
  std::string& out_;
  bool indented_;
  bool first_ = true;
};

}  // namespace

std::string headers_json(ByteView stored) {
  std::string list = "[";
  for (const auto& [key, value] : record::read_headers(stored)) {
    if (list.size() > 1) list += ',';
    Object header{list, false};
    header.bytes("key", key);
    header.bytes("value", value);
    header.end();
  }
  return list + ']';
}

RecordFormat json_format(JsonStyle style) {
  return [style](const Shown& shown, std::string& out) {
    const record::Record& record = shown.record;
    Object object{out, style.indented};
    object.bytes("topic", shown.partition.topic);
    if (record.key) object.bytes("key", record.key);
    if (style.with_value) {
      object.bytes("value", record.value);
    } else {
      object.number("value_size", std::ssize(record.value.value_or("")));
    }
    if (!record.headers.empty()) object.member("headers") += headers_json(record.headers);
    object.number("timestamp", record.timestamp);
    object.number("partition", shown.partition.index);
    object.number("offset", raw(record.offset));
    object.end();
    out += '\n';
  };
}

}  // namespace daftar::cli
