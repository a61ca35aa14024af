#pragma once

#include "cargo.h"
#include "parcel.h"

// A dead letter is its job's key, value and headers, and the headers of KIP-1191 that say where from and why.
namespace daftar::queue {

struct Death {
  std::string_view owner;
  const Lane& lane;
  const std::map<Offset, std::string>& refusals;
  bool copies_record = true;
  Timestamp now = 0;
};

// The letters of all the cargo's items. They ignore the topic's limit on size, since the job was once
// accepted.
std::vector<Parcel> write_letters(const Cargo& cargo, const Death& death, const partition::Topic& target);

struct Origin {
  std::string_view topic;
  std::int32_t partition = 0;
  Offset offset{};
};

// These take a letter that the broker wrote.
Origin origin_of(const record::Record& letter);
Bytes original_headers(const record::Record& letter);

}  // namespace daftar::queue
