#include "daftar/client/connection.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "daftar/protocol/api_versions.h"

namespace daftar::client {

Connection::Connection(const std::string& host, std::uint16_t port, Millis timeout)
    : Connection(host, port, timeout, Deadline::clock::now() + timeout) {}

Connection::Connection(const std::string& host, std::uint16_t port, Millis timeout, Deadline deadline)
    : timeout_(timeout), socket_(host, port, deadline) {
  // Every broker serves version 0, so this takes one round trip whatever the broker's age.
  const protocol::ApiVersionsResponse offer = call_by(protocol::ApiVersionsRequest{}, 0, deadline);
  if (offer.error != ErrorCode::kNone) {
    throw Error(fmt::format("{} refused ApiVersions with error {}", socket_.address(), raw(offer.error)));
  }
  for (const auto& api : offer.api_keys) served_[api.api_key] = {api.min_version, api.max_version};
}

std::int16_t Connection::version_of(const protocol::ApiSpec& api) const {
  const auto found = served_.find(api.key);
  if (found == served_.end()) throw Error(fmt::format("{} does not serve {}", socket_.address(), api.name));
  const protocol::VersionRange theirs = found->second;
  const std::int16_t newest = std::min(theirs.max, api.versions.max);
  if (!theirs.contains(newest) || !api.versions.contains(newest)) {
    throw Error(fmt::format("{} serves {} versions {} to {}, and this client knows {} to {}",
                            socket_.address(), api.name, theirs.min, theirs.max, api.versions.min,
                            api.versions.max));
  }
  return newest;
}

Slice Connection::exchange(const Frame& request, Deadline deadline) {
  if (!std::exchange(in_step_, false)) {
    throw Error(fmt::format("an earlier request to {} went unanswered", socket_.address()));
  }
  socket_.send(request.flatten(), deadline);

  std::array<char, 2 * sizeof(std::int32_t)> prefix{};
  socket_.receive(prefix, deadline);
  ByteReader in{{prefix.data(), prefix.size()}};
  const std::size_t size = in.read<std::uint32_t>();
  if (size < sizeof correlation_id_ || in.read<std::int32_t>() != correlation_id_) {
    throw Error(fmt::format("{} does not answer in Kafka's protocol", socket_.address()));
  }
  if (size > kMaxReplyBytes) {
    throw Error(fmt::format("{} announces a reply of {} bytes, over the limit of {}", socket_.address(), size,
                            kMaxReplyBytes));
  }

  const std::size_t rest = size - sizeof correlation_id_;
  const Buffer reply{rest};
  socket_.receive({reply.data(), rest}, deadline);
  in_step_ = true;
  return {reply, {reply.data(), rest}};
}

void Connection::throw_unreadable(const protocol::ApiSpec& api, const Malformed& why) const {
  throw Error(fmt::format("{} sent a malformed {} reply: {}", socket_.address(), api.name, why.what()));
}

}  // namespace daftar::client
