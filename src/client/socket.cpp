#include "daftar/client/socket.h"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <memory>
#include <system_error>

namespace daftar::client {
namespace {

std::string describe(int error) { return std::generic_category().message(error); }

// Like the next two, it returns 0 or an errno.
int wait_for(int descriptor, short events, Deadline deadline) {
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Deadline::clock::now()).count();
    if (left <= 0) return ETIMEDOUT;
    pollfd watched{.fd = descriptor, .events = events};
    const int ready = ::poll(&watched, 1, static_cast<int>(std::min<std::int64_t>(left, INT_MAX)));
    if (ready > 0) return 0;
    if (ready < 0 && errno != EINTR) return errno;
  }
}

// After a transfer has failed: waits, if that was only because it would block.
int wait_to_retry(int descriptor, short events, Deadline deadline) {
  return errno == EAGAIN ? wait_for(descriptor, events, deadline) : errno;
}

int establish(int descriptor, const addrinfo& peer, Deadline deadline) {
  const int on = 1;
  if (::setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0) return errno;
  if (::connect(descriptor, peer.ai_addr, peer.ai_addrlen) != 0 && errno != EINPROGRESS) return errno;
  int error = wait_for(descriptor, POLLOUT, deadline);
  socklen_t size = sizeof error;
  if (error == 0 && ::getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &error, &size) != 0) return errno;
  return error;
}

std::string join(const std::string& host, std::uint16_t port) {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

auto resolve(const std::string& host, std::uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    throw Error(fmt::format("cannot resolve {}: {}", host, ::gai_strerror(error)));
  }
  return std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)>{found, &::freeaddrinfo};
}

int open_descriptor(const std::string& host, std::uint16_t port, Deadline deadline) {
  const auto peers = resolve(host, port);
  int error = 0;
  for (const addrinfo* peer = peers.get(); peer != nullptr; peer = peer->ai_next) {
    const int descriptor = ::socket(peer->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    error = descriptor < 0 ? errno : establish(descriptor, *peer, deadline);
    if (error == 0) return descriptor;
    if (descriptor >= 0) ::close(descriptor);
  }
  throw Error(fmt::format("cannot connect to {}: {}", join(host, port), describe(error)));
}

}  // namespace

Socket::Socket(const std::string& host, std::uint16_t port, Deadline deadline)
    : address_(join(host, port)), descriptor_(open_descriptor(host, port, deadline)) {}

Socket::~Socket() { ::close(descriptor_); }

void Socket::send(ByteView bytes, Deadline deadline) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(sent));
    } else if (const int error = wait_to_retry(descriptor_, POLLOUT, deadline)) {
      throw Error(fmt::format("cannot send to {}: {}", address_, describe(error)));
    }
  }
}

void Socket::receive(std::span<char> into, Deadline deadline) {
  while (!into.empty()) {
    const ssize_t received = ::recv(descriptor_, into.data(), into.size(), 0);
    if (received == 0) throw Error(fmt::format("{} closed the connection", address_));
    if (received > 0) {
      into = into.subspan(static_cast<std::size_t>(received));
    } else if (const int error = wait_to_retry(descriptor_, POLLIN, deadline)) {
      throw Error(fmt::format("no reply from {}: {}", address_, describe(error)));
    }
  }
}

}  // namespace daftar::client
