#pragma once

#include <string>
#include <vector>

#include "daftar/base/buffer.h"

namespace daftar::protocol {

// Decodes a frame and encodes the result.
using Recode = Frame (*)(ByteReader, std::int16_t version);

struct Sample {
  std::string name;  // As it begins a line of frames.txt.
  std::int16_t version;
  Recode recode;
  Bytes bytes;

  Bytes recoded(ByteView frame) const { return recode(ByteReader{frame}, version).flatten().substr(4); }
};

// One for each message at each version, from frames.txt.
std::vector<Sample> samples();

}  // namespace daftar::protocol
