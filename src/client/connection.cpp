#include "daftar/client/connection.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "daftar/base/result.h"
#include "daftar/protocol/api_versions.h"
#include "login.h"

namespace daftar::client {

Connection::Connection(const std::string& host, std::uint16_t port, Millis timeout, const Access& access)
    : Connection(host, port, timeout, access, Steady::now() + timeout) {}

Connection::Connection(const std::string& host, std::uint16_t port, Millis timeout, const Access& access,
                       Deadline deadline)
    : timeout_(timeout), socket_(host, port, deadline, access.tls.get()), login_(access.login) {
  using protocol::ApiVersionsRequest;
  // Every broker serves version 0, so this takes one round trip whatever the broker's age.
  write(protocol::encode_request(ApiVersionsRequest{}, 0, ++correlation_id_, kClientId), 0);
  const protocol::ApiVersionsResponse offer = receive_by<ApiVersionsRequest>(deadline);
  require_ok(offer.error, socket_.address());
  for (const auto& api : offer.api_keys) served_[api.api_key] = {api.min_version, api.max_version};
  if (login_) log_in();
}

std::int16_t Connection::version_of(const protocol::ApiSpec& api, std::int16_t newest) const {
  const auto found = served_.find(api.key);
  if (found == served_.end()) throw Error(fmt::format("{} does not serve {}", socket_.address(), api.name));
  const protocol::VersionRange theirs = found->second;
  const protocol::VersionRange ours{api.versions.min, std::min(api.versions.max, newest)};
  const std::int16_t version = std::min(theirs.max, ours.max);
  if (!theirs.contains(version) || !ours.contains(version)) {
    throw Error(fmt::format("{} serves {} versions {} to {}, and this client knows {} to {}",
                            socket_.address(), api.name, theirs.min, theirs.max, ours.min, ours.max));
  }
  return version;
}

void Connection::log_in() {
  login_due_ = Deadline::max();  // The login's own requests must not start another.
  const Deadline began = Steady::now();
  const Millis lifetime = authenticate(*this, *login_);
  if (lifetime > Millis{}) login_due_ = began + std::min<Millis>(lifetime, std::chrono::days{1}) * 4 / 5;
}

void Connection::begin_transfer() {
  if (!std::exchange(in_step_, false)) {
    throw Disconnected(fmt::format("an earlier request to {} went unanswered", socket_.address()));
  }
}

void Connection::write(const Frame& request, std::int16_t version) {
  begin_transfer();
  const Deadline deadline = Steady::now() + timeout_;
  std::vector<ByteView> parts;
  request.append_parts_to(parts);
  for (const ByteView part : parts) socket_.send(part, deadline);
  awaited_.push_back({correlation_id_, version});
  in_step_ = true;
}

std::pair<Slice, std::int16_t> Connection::read(Deadline deadline) {
  begin_transfer();
  invariant(!awaited_.empty(), "a reply is read only after its request is sent");
  const auto [correlation_id, version] = awaited_.front();
  awaited_.pop_front();

  std::array<char, 2 * sizeof(std::int32_t)> prefix{};
  socket_.receive(prefix, deadline);
  ByteReader in{{prefix.data(), prefix.size()}};
  const std::size_t size = in.read<std::uint32_t>();
  if (size < sizeof correlation_id_ || in.read<std::int32_t>() != correlation_id) {
    throw Foreign(fmt::format("{} does not answer in Kafka's protocol", socket_.address()));
  }
  if (size > kMaxReplyBytes) {
    throw Error(fmt::format("{} announces a reply of {} bytes, over the limit of {}", socket_.address(), size,
                            kMaxReplyBytes));
  }

  const std::size_t rest = size - sizeof correlation_id_;
  const Buffer reply{rest};
  socket_.receive({reply.data(), rest}, deadline);
  in_step_ = true;
  return {Slice{reply, {reply.data(), rest}}, version};
}

void Connection::throw_unreadable(const protocol::ApiSpec& api, const Malformed& why) const {
  throw Error(fmt::format("{} sent a malformed {} reply: {}", socket_.address(), api.name, why.what()));
}

}  // namespace daftar::client
