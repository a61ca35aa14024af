#include "link.h"

#include <fmt/core.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "daftar/client/connection.h"

namespace daftar::load {
namespace {

constexpr std::size_t kPrefixSize = sizeof(std::uint32_t);

[[noreturn]] void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

// With its prefix, or zero if the prefix is still to come.
std::size_t size_of_next_frame(ByteView bytes) {
  if (bytes.size() < kPrefixSize) return 0;
  const std::size_t size = load_big_endian<std::uint32_t>(bytes.data());
  if (size > client::Connection::kMaxReplyBytes)
    throw Malformed(fmt::format("a reply announces {} bytes", size));
  return kPrefixSize + size;
}

}  // namespace

Link::Link(const Target& target, std::uint32_t most_in_flight)
    : wire_(target), most_in_flight_(most_in_flight) {}

void Link::allow(std::uint64_t requests) {
  allowed_ = requests;
  send();
}

void Link::allow_one(client::Deadline due) {
  due_.push_back(due);
  allow(allowed_ + 1);
}

void Link::send() {
  while (!unsent_.empty() || (allowed_ > 0 && sent_ - answered_ < most_in_flight_)) {
    if (unsent_.empty()) {
      unsent_ = next_request().with_correlation_id(static_cast<std::int32_t>(sent_++));
      --allowed_;
    }
    const std::size_t count = wire_.send_some(unsent_);
    if (count == 0) return;
    unsent_.remove_prefix(count);
  }
  wire_.flush();
}

void Link::receive() {
  // Knowing that nothing more has come, or can, saves the call that would say so.
  for (bool emptied = false; !emptied && answered_ != sent_;) {
    const std::size_t count = wire_.receive_some({inbox_.data() + received_, inbox_.capacity() - received_});
    if (count == 0) return;
    received_ += count;
    emptied = wire_.reads_are_greedy() && received_ < inbox_.capacity();
    take_replies();
  }
}

void Link::take_replies() {
  ByteView rest{inbox_.data(), received_};
  std::size_t size = size_of_next_frame(rest);
  for (; size > 0 && size <= rest.size(); size = size_of_next_frame(rest)) {
    ByteReader reply{rest.substr(kPrefixSize, size - kPrefixSize)};
    if (reply.read<std::uint32_t>() != answered_++) throw Malformed("a reply is out of order");
    work_ += on_reply(reply);
    rest.remove_prefix(size);
    if (due_.empty()) continue;
    latencies_.emplace_back(client::Steady::now() - due_.front());
    due_.pop_front();
  }
  if (size <= inbox_.capacity() && rest.size() == received_) return;
  const Buffer next = size > inbox_.capacity() ? Buffer{size} : inbox_;
  std::memmove(next.data(), rest.data(), rest.size());
  inbox_ = next;
  received_ = rest.size();
}

Loop::Loop() : epoll_(::epoll_create1(EPOLL_CLOEXEC)) {
  if (epoll_ < 0) throw_errno("epoll_create1");
  ::prctl(PR_SET_TIMERSLACK, 1UL);  // Or each paced request could be 50 µs late.
}

Loop::~Loop() { ::close(epoll_); }

void Loop::add(Link& link) const {
  epoll_event interest{.events = EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, .data = {.ptr = &link}};
  if (::epoll_ctl(epoll_, EPOLL_CTL_ADD, link.socket().descriptor(), &interest) != 0)
    throw_errno("epoll_ctl");
}

void Loop::turn() const {
  if (!turn_within(kPatience)) throw client::Error("the broker has stopped answering");
}

bool Loop::turn_within(std::chrono::nanoseconds limit) const {
  constexpr int kMostEvents = 128;
  std::array<epoll_event, kMostEvents> events;
  const timespec timeout{limit.count() / std::nano::den, limit.count() % std::nano::den};
  const int count = ::epoll_pwait2(epoll_, events.data(), kMostEvents, &timeout, nullptr);
  if (count < 0 && errno != EINTR) throw_errno("epoll_pwait2");
  for (int i = 0; i < count; ++i) {
    Link& link = *static_cast<Link*>(events[i].data.ptr);
    if ((events[i].events & EPOLLRDHUP) != 0) {
      throw client::Error(fmt::format("{} closed the connection", link.socket().address()));
    }
    if ((events[i].events & EPOLLIN) != 0) link.receive();
    link.send();
  }
  return count != 0;
}

}  // namespace daftar::load
