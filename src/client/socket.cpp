#include "daftar/client/socket.h"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <memory>
#include <system_error>
#include <vector>

#include "daftar/config/server_config.h"

namespace daftar::client {
namespace {

std::string describe(int error) { return std::generic_category().message(error); }

// Like the next two, it returns 0 or an errno.
int wait_for(std::span<pollfd> watched, Deadline deadline) {
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Steady::now()).count();
    const int ready =
        ::poll(watched.data(), watched.size(), static_cast<int>(std::clamp<std::int64_t>(left, 0, INT_MAX)));
    if (ready > 0) return 0;
    if (ready < 0 && errno != EINTR) return errno;
    if (left <= 0) return ETIMEDOUT;
  }
}

int wait_for(int descriptor, short events, Deadline deadline) {
  pollfd watched{.fd = descriptor, .events = events};
  return wait_for({&watched, 1}, deadline);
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
  return to_string(config::Endpoint{host, port});
}

auto resolve(const std::string& host, std::uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found)) {
    throw Unreachable(fmt::format("cannot resolve {}: {}", host, ::gai_strerror(error)));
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
  throw Unreachable(fmt::format("cannot connect to {}: {}", join(host, port), describe(error)));
}

}  // namespace

bool await_readable(std::span<const int> descriptors, Deadline deadline) {
  std::vector<pollfd> watched;
  watched.reserve(descriptors.size());
  for (const int descriptor : descriptors) watched.push_back({.fd = descriptor, .events = POLLIN});
  return wait_for(watched, deadline) == 0;
}

Socket::Socket(std::string address, int descriptor) : address_(std::move(address)), descriptor_(descriptor) {}

// It delegates so that a failed handshake runs the destructor.
Socket::Socket(const std::string& host, std::uint16_t port, Deadline deadline, const Tls* tls)
    : Socket(join(host, port), open_descriptor(host, port, deadline)) {
  if (tls == nullptr) return;
  session_ = tls->open(descriptor_, host);
  shake_hands(deadline);
}

Socket::~Socket() { ::close(descriptor_); }

void Socket::shake_hands(Deadline deadline) {
  ERR_clear_error();
  for (int status = 0; (status = SSL_connect(session_.get())) != 1;) {
    if (const long verdict = SSL_get_verify_result(session_.get()); verdict != X509_V_OK) {
      throw Untrusted(fmt::format("the certificate of {} is not trusted: {}", address_,
                                  X509_verify_cert_error_string(verdict)));
    }
    check_tls(status);
    await("no TLS handshake from", deadline);
  }
}

void Socket::check_tls(int status) {
  const int error = SSL_get_error(session_.get(), status);
  if (error == SSL_ERROR_SSL)
    throw Foreign(fmt::format("TLS with {} failed: {}", address_, Tls::take_error()));
  if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) {
    throw Disconnected(fmt::format("{} closed the connection", address_));
  }
  lacking_ = error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
}

void Socket::await(std::string_view failure, Deadline deadline) const {
  if (const int error = wait_for(descriptor_, lacking_, deadline)) {
    throw Disconnected(fmt::format("{} {}: {}", failure, address_, describe(error)));
  }
}

std::size_t Socket::send_some(ByteView bytes) {
  if (session_) {
    std::size_t sent = 0;
    if (SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &sent) != 1) check_tls(0);
    return sent;
  }
  const ssize_t sent = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (sent >= 0) return static_cast<std::size_t>(sent);
  if (errno != EAGAIN) throw Disconnected(fmt::format("cannot send to {}: {}", address_, describe(errno)));
  lacking_ = POLLOUT;
  return 0;
}

std::size_t Socket::receive_some(std::span<char> into) {
  if (session_) {
    std::size_t received = 0;
    if (SSL_read_ex(session_.get(), into.data(), into.size(), &received) != 1) check_tls(0);
    return received;
  }
  const ssize_t received = ::recv(descriptor_, into.data(), into.size(), 0);
  if (received > 0) return static_cast<std::size_t>(received);
  if (received == 0) throw Disconnected(fmt::format("{} closed the connection", address_));
  if (errno != EAGAIN) throw Disconnected(fmt::format("no reply from {}: {}", address_, describe(errno)));
  lacking_ = POLLIN;
  return 0;
}

void Socket::send(ByteView bytes, Deadline deadline) {
  while (!bytes.empty()) {
    const std::size_t sent = send_some(bytes);
    if (sent == 0) await("cannot send to", deadline);
    bytes.remove_prefix(sent);
  }
}

void Socket::receive(std::span<char> into, Deadline deadline) {
  while (!into.empty()) {
    const std::size_t received = receive_some(into);
    if (received == 0) await("no reply from", deadline);
    into = into.subspan(received);
  }
}

bool Socket::readable() const {
  return (session_ && SSL_pending(session_.get()) > 0) || wait_for(descriptor_, POLLIN, Deadline{}) == 0;
}

}  // namespace daftar::client
