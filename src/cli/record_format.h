#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "daftar/client/chunk.h"

namespace daftar::cli {

// A record, and what a format can tell of it.
struct Shown {
  const client::TopicPartition& partition;
  const record::BatchHeader& batch;
  const record::Record& record;
  const protocol::FetchResponse::Partition& fetched;
  std::int64_t number = 0;  // Among those printed, from 1.
};

// Appends a record to text.
using RecordFormat = std::function<void(const Shown&, std::string&)>;

// Throws Misuse.
RecordFormat record_format(std::string_view format);

struct JsonStyle {
  bool indented = false;
  bool with_value = true;  // If not, its size stands in for it.
};
// Bytes that are not UTF-8 come as base64, under a name such as `value_base64`.
RecordFormat json_format(JsonStyle style);
// The array that `json_format` gives for them, on one line.
std::string headers_json(ByteView stored);

}  // namespace daftar::cli
