#include "records.h"

#include "stored_strings.h"

namespace daftar::group {
namespace {

// Keys and values each begin with one of these.
constexpr std::int16_t kOffsetKey = 1;
constexpr std::int16_t kGroupKey = 2;
constexpr std::int16_t kStagedKey = 16'000;
constexpr std::int16_t kEpochKey = 16'001;
constexpr std::int16_t kProfileKey = 16'002;
constexpr std::int16_t kHoldingKey = 16'003;
constexpr std::int16_t kFenceKey = 16'004;
constexpr std::int16_t kLossKey = 16'005;
constexpr std::int16_t kShareEpochKey = 16'011;
constexpr std::int16_t kShareProfileKey = 16'012;
constexpr std::int16_t kShareHoldingKey = 16'013;
constexpr std::int16_t kExpiringOffsetValue = 1;  // Has an expiry time, and no leader epoch.
constexpr std::int16_t kOffsetValue = 3;
constexpr std::int16_t kGroupValue = 3;

constexpr std::size_t kOffsetKeyFixedSize = 10;
constexpr std::size_t kOffsetValueFixedSize = 28;

void write_field(ByteWriter& out, std::string_view text) { write_string(out, text); }
void write_field(ByteWriter& out, Scalar auto number) { out.write(number); }

std::size_t field_size(std::string_view text) { return sizeof(std::int16_t) + text.size(); }
std::size_t field_size(Scalar auto number) { return sizeof number; }

Bytes key_of(const auto&... fields) {
  Bytes key;
  key.reserve((field_size(fields) + ...));
  ByteWriter out{key};
  (write_field(out, fields), ...);
  return key;
}

Bytes encode_key(const OffsetRecord& r) { return key_of(kOffsetKey, r.group, r.topic, r.partition); }
Bytes encode_key(const GroupRecord& r) { return key_of(kGroupKey, r.group); }
Bytes encode_key(const StagedRecord& r) {
  return key_of(kStagedKey, r.group, r.topic, r.partition, r.producer);
}
Bytes encode_key(const FenceRecord& r) { return key_of(kFenceKey, r.group); }
Bytes encode_key(const LossRecord& r) { return key_of(kLossKey, r.group, r.topic, r.partition); }
Bytes encode_key(const EpochRecord& r) {
  return key_of(r.kind == Kind::kShare ? kShareEpochKey : kEpochKey, r.group);
}
Bytes encode_key(const ProfileRecord& r) {
  return key_of(r.kind == Kind::kShare ? kShareProfileKey : kProfileKey, r.group, r.member);
}
Bytes encode_key(const HoldingRecord& r) {
  return key_of(r.kind == Kind::kShare ? kShareHoldingKey : kHoldingKey, r.group, r.member);
}

Bytes encode_value(const CommittedOffset& committed) {
  const bool expiring = committed.expires_at != kNoTimestamp;
  Bytes value;
  value.reserve(kOffsetValueFixedSize + committed.metadata.size());
  ByteWriter out{value};
  out.write(expiring ? kExpiringOffsetValue : kOffsetValue);
  out.write(committed.offset);
  if (!expiring) out.write(committed.leader_epoch);
  write_string(out, committed.metadata);
  out.write(committed.committed_at);
  if (expiring) out.write(committed.expires_at);
  return value;
}

CommittedOffset read_offset(ByteReader& in) {
  const auto version = in.read<std::int16_t>();
  if (version != kOffsetValue && version != kExpiringOffsetValue) {
    throw Malformed(fmt::format("a committed offset is stored in unknown version {}", version));
  }
  CommittedOffset committed{.offset = in.read<Offset>()};
  if (version == kOffsetValue) committed.leader_epoch = in.read<LeaderEpoch>();
  committed.metadata = read_string(in);
  committed.committed_at = in.read<Timestamp>();
  if (version == kExpiringOffsetValue) committed.expires_at = in.read<Timestamp>();
  return committed;
}

CommittedOffset decode_offset(ByteReader in) { return read_offset(in); }

Bytes encode_value(const StagedOffset& staged) {
  Bytes value = encode_value(staged.offset);
  ByteWriter{value}.write(staged.rank);
  return value;
}

StagedOffset decode_staged(ByteReader in) { return {read_offset(in), in.read<std::int64_t>()}; }

void write_member(ByteWriter& out, const StoredMember& member) {
  write_string(out, member.id);
  write_string(out, member.instance);
  write_string(out, member.client_id);
  write_string(out, member.client_host);
  out.write(static_cast<std::int32_t>(member.rebalance_timeout.count()));
  out.write(static_cast<std::int32_t>(member.session_timeout.count()));
  out.sized(member.subscription);
  out.sized(member.assignment);
}

StoredMember read_member(ByteReader& in) {
  return {.id = std::string{read_string(in)},
          .instance = read_nullable_string(in),
          .client_id = std::string{read_string(in)},
          .client_host = std::string{read_string(in)},
          .rebalance_timeout = Millis{in.read<std::int32_t>()},
          .session_timeout = Millis{in.read<std::int32_t>()},
          .subscription = Bytes{in.sized()},
          .assignment = Bytes{in.sized()}};
}

Bytes encode_value(const GroupSnapshot& group) {
  Bytes value;
  ByteWriter out{value};
  out.write(kGroupValue);
  write_string(out, group.protocol_type);
  out.write(group.generation);
  write_string(out, group.protocol);
  write_string(out, group.leader);
  out.write(group.state_changed_at);
  out.write(static_cast<std::int32_t>(group.members.size()));
  for (const StoredMember& member : group.members) write_member(out, member);
  return value;
}

GroupSnapshot decode_group(ByteReader in) {
  if (const auto version = in.read<std::int16_t>(); version != kGroupValue) {
    throw Malformed(fmt::format("a group is stored in unknown version {}", version));
  }
  GroupSnapshot group{.protocol_type = std::string{read_string(in)},
                      .generation = in.read<std::int32_t>(),
                      .protocol = read_nullable_string(in),
                      .leader = read_nullable_string(in),
                      .state_changed_at = in.read<Timestamp>()};
  for (auto left = in.read<std::int32_t>(); left > 0; --left) group.members.push_back(read_member(in));
  if (!group.members.empty() && !group.protocol)
    throw Malformed("a stored group has members and no protocol");
  return group;
}

}  // namespace

replay::Entry encode(const Record& record) {
  return std::visit(
      [](const auto& kind) {
        replay::Entry entry{.key = encode_key(kind)};
        if (kind.value) entry.value = encode_value(*kind.value);
        return entry;
      },
      record);
}

std::optional<Record> decode(ByteView key, std::optional<ByteView> value) {
  ByteReader in{key};
  const auto with = [&](auto record, const auto& decode_value) -> Record {
    if (value) record.value = decode_value(ByteReader{*value});
    return record;
  };
  switch (in.read<std::int16_t>()) {
    case kOffsetKey:
      return with(OffsetRecord{read_string(in), read_string(in), in.read<std::int32_t>()}, decode_offset);
    case kGroupKey:
      return with(GroupRecord{read_string(in)}, decode_group);
    case kStagedKey:
      return with(
          StagedRecord{read_string(in), read_string(in), in.read<std::int32_t>(), in.read<ProducerId>()},
          decode_staged);
    case kEpochKey:
      return with(EpochRecord{read_string(in)}, decode_epoch);
    case kProfileKey:
      return with(ProfileRecord{read_string(in), read_string(in)}, decode_profile);
    case kHoldingKey:
      return with(HoldingRecord{read_string(in), read_string(in)}, decode_holding);
    case kFenceKey:
      return with(FenceRecord{read_string(in)}, decode_fence);
    case kLossKey:
      return with(LossRecord{read_string(in), read_string(in), in.read<std::int32_t>()}, decode_loss);
    case kShareEpochKey:
      return with(EpochRecord{read_string(in), {}, Kind::kShare}, decode_epoch);
    case kShareProfileKey:
      return with(ProfileRecord{read_string(in), read_string(in), {}, Kind::kShare}, decode_profile);
    case kShareHoldingKey:
      return with(HoldingRecord{read_string(in), read_string(in), {}, Kind::kShare}, decode_holding);
    default:
      return std::nullopt;
  }
}

std::size_t stored_size(const OffsetRecord& record) {
  return stored_size(record.group, record.topic, record.value ? &*record.value : nullptr);
}

std::size_t stored_size(std::string_view group, std::string_view topic, const CommittedOffset* offset) {
  if (!offset) return 0;
  return kOffsetKeyFixedSize + group.size() + topic.size() + kOffsetValueFixedSize + offset->metadata.size();
}

}  // namespace daftar::group
