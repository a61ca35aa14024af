#include "daftar/net/threads.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <cstdlib>

#include "daftar/base/log.h"

namespace daftar::net {

namespace asio = boost::asio;

namespace {

// From Linux 6.12 a thread with a shorter slice preempts others when it wakes; earlier kernels ignore this.
void ask_for_short_turns() {
  struct {  // The kernel's sched_attr, which glibc does not declare.
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t slice_ns, deadline, period;
  } attributes{};
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  attributes.slice_ns = 100'000;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

Threads::Threads(std::string name, int count, Executor* timekeeper)
    : name_(std::move(name)),
      count_(count),
      timekeeper_(timekeeper),
      context_(std::make_unique<asio::io_context>(count)) {
  // Asio would open its descriptors at first use, when there may be none left.
  if (timekeeper_ == nullptr) std::ignore = asio::steady_timer{*context_};
}

Threads::~Threads() { stop(); }

void Threads::start() {
  for (int i = 0; i < count_; ++i) {
    threads_.emplace_back([this] {
      pthread_setname_np(pthread_self(), name_.c_str());
      if (short_turns_) ask_for_short_turns();
      const auto keep_running = asio::make_work_guard(*context_);
      try {
        while (context_->run_one() > 0) after_each_();
      } catch (const std::exception& failure) {
        logging::error("stopping at once, so that nothing is acknowledged that may not be stored: {}",
                       failure.what());
        std::_Exit(EXIT_FAILURE);
      }
    });
  }
}

void Threads::stop() {
  context_->stop();
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

void Threads::post(Task task) { asio::post(*context_, std::move(task)); }

void Threads::post_after(Millis delay, Task task) {
  if (timekeeper_ != nullptr) {
    return timekeeper_->post_after(delay,
                                   [this, later = std::move(task)]() mutable { post(std::move(later)); });
  }
  constexpr Millis kAsGoodAsNever = std::chrono::years{100};  // And still within the clock's nanoseconds.
  const auto timer = std::make_shared<asio::steady_timer>(*context_, std::min(delay, kAsGoodAsNever));
  timer->async_wait([timer, later = std::move(task)](const boost::system::error_code&) { later(); });
}

}  // namespace daftar::net
