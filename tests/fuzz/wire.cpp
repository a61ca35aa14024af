#include "support/fuzz.h"
#include "unit/protocol/samples.h"

// Requests and responses, of every API at every version.
namespace daftar::fuzz {
namespace {

const std::vector<protocol::Sample>& samples() {
  static const std::vector<protocol::Sample> all = protocol::samples();
  return all;
}

bool message(ByteView input) {
  ByteReader in{input};
  const protocol::Sample& kind = samples()[in.read<std::uint16_t>() % samples().size()];
  const Bytes valid = kind.recoded(in.rest());
  try {
    invariant(kind.recoded(valid) == valid, "what was encoded comes back byte for byte");
  } catch (const Malformed&) {
    invariant(false, "what was encoded can be decoded");
  }
  return true;
}

Seeds frames() {
  Seeds seeds;
  for (const protocol::Sample& sample : samples()) {
    const auto index = static_cast<std::uint16_t>(seeds.size());
    ByteWriter out{seeds.emplace_back()};
    out.write(index);
    out.put(sample.bytes);
  }
  return seeds;
}

}  // namespace

std::vector<Target> targets() { return {{"message", message, frames}}; }

}  // namespace daftar::fuzz
