#include "signals.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>

namespace daftar::cli {
namespace {

std::atomic<int> stop_count;
std::atomic<int> most_stops;
std::atomic<int> wake;

void on_signal(int number) {
  const int saved = errno;
  if (number != SIGCHLD && ++stop_count > most_stops) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
  ::eventfd_write(wake, 1);
  errno = saved;
}

}  // namespace

Signals::Signals(int patience, bool children) {
  stop_count = 0;
  most_stops = patience;
  wake = ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (wake < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGCHLD}) {
    struct sigaction old{};
    ::sigaction(number, nullptr, &old);
    // As under nohup.
    if ((number == SIGHUP && old.sa_handler == SIG_IGN) || (number == SIGCHLD && !children)) continue;
    before_.emplace_back(number, old);
    ::sigaction(number, &action, nullptr);
  }
}

Signals::~Signals() {
  for (const auto& [number, old] : before_) ::sigaction(number, &old, nullptr);
  ::close(wake);
}

int Signals::stops() const { return stop_count; }

int Signals::descriptor() const { return wake; }

void Signals::reset() const {
  eventfd_t count = 0;
  ::eventfd_read(wake, &count);
}

}  // namespace daftar::cli
