#pragma once

#include <atomic>
#include <functional>

#include "daftar/http/message.h"
#include "daftar/net/threads.h"

namespace daftar::http {

// Threads for one kind of work, so that no kind waits behind another, and a bound on how much of it may be
// unanswered. Any thread may call it.
class Lane {
 public:
  // It responds, now or later, or else throws.
  using Work = std::function<void(const Respond&)>;

  Lane(std::string name, int threads, Executor& timekeeper)
      : threads_(std::move(name), threads, &timekeeper) {}

  net::Threads& threads() { return threads_; }
  void take(Work work, Respond respond);

 private:
  std::atomic<int> unanswered_ = 0;
  net::Threads threads_;
};

}  // namespace daftar::http
