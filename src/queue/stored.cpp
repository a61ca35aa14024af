#include "stored.h"

namespace daftar::queue {
namespace {

// No log gets this far, and sums of numbers below it do not overflow.
constexpr std::int64_t kFarthest = std::int64_t{1} << 55U;

void check(const Slot& slot, ByteView value) {
  const auto near = [](std::int64_t number) { return -kFarthest < number && number < kFarthest; };
  const bool numbered = slot.kind == Slot::Kind::kBlock || slot.kind == Slot::Kind::kLetters;
  bool sound = numbered ? slot.index >= 0 && near(slot.index) : slot.index == 0;
  ByteReader in{value};
  if (slot.kind != Slot::Kind::kBlock) sound = near(in.read<std::int64_t>()) && sound;
  if (slot.kind == Slot::Kind::kCursor) sound = near(in.read<std::int64_t>()) && sound;
  if (!sound) throw Malformed("a queue's record has an impossible offset");
}

}  // namespace

std::map<Owner, Slots> load_all(replay::StateLog& log) {
  std::map<Owner, Slots> all;
  log.replay([&](ByteView key, std::optional<ByteView> value) {
    ByteReader in{key};
    const Owner owner{in.read<Owner::Kind>(), std::string{in.sized()}};
    const Slot slot{{in.uuid(), in.read<std::int32_t>()}, in.read<Slot::Kind>(), in.read<std::int64_t>()};
    if (value) {
      check(slot, *value);
      all[owner][slot] = *value;
    } else {
      all[owner].erase(slot);
    }
  });
  std::erase_if(all, [](const auto& each) { return each.second.empty(); });
  return all;
}

Changes::Changes(const Owner& owner) {
  ByteWriter out{prefix_};
  out.write(owner.kind);
  out.sized(owner.name);
}

void Changes::put(const Slot& slot, std::optional<Bytes> value) {
  Bytes key;
  key.reserve(prefix_.size() + sizeof slot);
  ByteWriter out{key};
  out.put(prefix_);
  out.uuid(slot.partition.topic);
  out.write(slot.partition.partition);
  out.write(slot.kind);
  out.write(slot.index);
  entries_.push_back({std::move(key), std::move(value)});
}

Ticket Changes::append_to(replay::StateLog& log) {
  if (entries_.empty()) return {};
  const Ticket ticket = log.append(entries_);
  entries_ = {};
  return ticket;
}

Bytes encode_offsets(std::initializer_list<Offset> offsets) {
  Bytes bytes;
  for (const Offset offset : offsets) ByteWriter{bytes}.write(offset);
  return bytes;
}

}  // namespace daftar::queue
