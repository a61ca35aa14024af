#include "daftar/group/consumer_protocol.h"

namespace daftar::group {
namespace {

template <Scalar T>
T read_natural(ByteReader& in) {
  const T value = in.read<T>();
  if (value < 0) throw Malformed("a version or length is negative");
  return value;
}

// Both layouts are a version, a list of entries that each begin with a topic's name, and nullable user data.
template <class ReadEntry>
bool read_topics(ByteView bytes, ReadEntry read_entry) {
  try {
    ByteReader in{bytes};
    read_natural<std::int16_t>(in);
    for (auto left = read_natural<std::int32_t>(in); left > 0; --left) {
      read_entry(in.take(static_cast<std::size_t>(read_natural<std::int16_t>(in))), in);
    }
    if (const auto user_data = in.read<std::int32_t>(); user_data > 0) {
      in.take(static_cast<std::size_t>(user_data));
    }
    return true;
  } catch (const Malformed&) {
    return false;
  }
}

}  // namespace

std::optional<std::vector<std::string_view>> read_subscription(ByteView metadata) {
  std::vector<std::string_view> topics;
  const auto read_entry = [&](std::string_view topic, ByteReader&) { topics.push_back(topic); };
  if (!read_topics(metadata, read_entry)) return std::nullopt;
  return topics;
}

std::optional<std::vector<AssignedPartition>> read_assignment(ByteView assignment) {
  std::vector<AssignedPartition> partitions;
  const auto read_entry = [&](std::string_view topic, ByteReader& in) {
    for (auto left = read_natural<std::int32_t>(in); left > 0; --left) {
      partitions.push_back({topic, in.read<std::int32_t>()});
    }
  };
  // A member that the leader left out has no bytes at all.
  if (!assignment.empty() && !read_topics(assignment, read_entry)) return std::nullopt;
  return partitions;
}

}  // namespace daftar::group
