#include "consumer_records.h"

#include <ranges>

#include "stored_strings.h"

namespace daftar::group {
namespace {

constexpr std::int16_t kVersion = 0;

Bytes versioned(const auto& write) {
  Bytes value;
  ByteWriter out{value};
  out.write(kVersion);
  write(out);
  return value;
}

void check_version(ByteReader& in) {
  if (const auto version = in.read<std::int16_t>(); version != kVersion) {
    throw Malformed(fmt::format("a consumer group is stored in unknown version {}", version));
  }
}

void write_grants(ByteWriter& out, const Grants& grants) {
  struct Topic {
    TopicId topic_id;
    std::vector<std::int32_t> partitions;
  };
  const std::vector<Topic> topics = by_topic<Topic>(std::views::keys(grants));
  out.write(static_cast<std::int32_t>(topics.size()));
  for (const auto& [id, partitions] : topics) {
    out.uuid(id);
    out.write(static_cast<std::int32_t>(partitions.size()));
    for (const std::int32_t index : partitions) {
      out.write(index);
      out.write(grants.at({id, index}));
    }
  }
}

Grants read_grants(ByteReader& in) {
  Grants grants;
  for (auto topics = in.read<std::int32_t>(); topics > 0; --topics) {
    const TopicId id = in.uuid();
    for (auto left = in.read<std::int32_t>(); left > 0; --left) {
      const PartitionId partition{id, in.read<std::int32_t>()};
      grants.emplace_hint(grants.end(), partition, in.read<std::int32_t>());
    }
  }
  return grants;
}

SubscriptionPtr read_stored_subscription(ByteReader& in) {
  Subscription subscription{.pattern = std::string{read_string(in)}};
  for (auto left = in.read<std::int32_t>(); left > 0; --left)
    subscription.names.emplace_back(read_string(in));
  return std::make_shared<const Subscription>(std::move(subscription));
}

}  // namespace

Bytes encode_value(std::int32_t epoch) {
  return versioned([&](ByteWriter& out) { out.write(epoch); });
}

std::int32_t decode_epoch(ByteReader in) {
  check_version(in);
  return in.read<std::int32_t>();
}

Bytes encode_value(const Profile& profile) {
  return versioned([&](ByteWriter& out) {
    write_string(out, profile.instance);
    write_string(out, profile.rack);
    write_string(out, profile.assignor);
    write_string(out, profile.client_id);
    write_string(out, profile.client_host);
    out.write(static_cast<std::int32_t>(profile.rebalance_timeout.count()));
    out.write(static_cast<std::int32_t>(profile.session_timeout.count()));
    write_string(out, profile.subscription->pattern);
    out.write(static_cast<std::int32_t>(profile.subscription->names.size()));
    for (const std::string& name : profile.subscription->names) write_string(out, name);
  });
}

Profile decode_profile(ByteReader in) {
  check_version(in);
  return {.instance = read_nullable_string(in),
          .rack = read_nullable_string(in),
          .assignor = read_nullable_string(in),
          .client_id = std::string{read_string(in)},
          .client_host = std::string{read_string(in)},
          .rebalance_timeout = Millis{in.read<std::int32_t>()},
          .session_timeout = Millis{in.read<std::int32_t>()},
          .subscription = read_stored_subscription(in)};
}

Bytes encode_value(const Holding& holding) {
  return versioned([&](ByteWriter& out) {
    out.write(holding.epoch);
    out.write(holding.previous_epoch);
    write_grants(out, holding.assigned);
    write_grants(out, holding.revoking);
  });
}

Holding decode_holding(ByteReader in) {
  check_version(in);
  return {in.read<std::int32_t>(), in.read<std::int32_t>(), read_grants(in), read_grants(in)};
}

}  // namespace daftar::group
