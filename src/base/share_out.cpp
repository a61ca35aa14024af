#include "daftar/base/share_out.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <utility>

namespace daftar {
namespace {

// Outlives the call, since a helper may start after it has returned, and then finds nothing left.
class Jobs {
 public:
  Jobs(std::size_t count, const std::function<void(std::size_t)>& job) : job_(job), count_(count) {}

  void work() {
    std::unique_lock lock{mutex_};
    while (next_ < count_ && !failure_) {
      const std::size_t index = next_++;
      ++running_;
      lock.unlock();
      const std::exception_ptr failure = attempt(index);
      lock.lock();
      if (failure) failure_ = failure;
      --running_;
    }
    if (running_ == 0) finished_.notify_one();
  }

  void wait() {
    std::unique_lock lock{mutex_};
    finished_.wait(lock, [this] { return running_ == 0; });
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::exception_ptr attempt(std::size_t index) const {
    try {
      job_(index);
      return nullptr;
    } catch (...) {
      return std::current_exception();
    }
  }

  const std::function<void(std::size_t)>& job_;
  std::mutex mutex_;
  std::condition_variable finished_;
  std::size_t count_;
  std::size_t next_ = 0;
  std::size_t running_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

void share_out(Executor& helpers, std::size_t most_helpers, std::size_t count,
               const std::function<void(std::size_t)>& job) {
  if (count == 0) return;
  const auto jobs = std::make_shared<Jobs>(count, job);
  for (std::size_t i = 0; i < std::min(most_helpers, count - 1); ++i) helpers.post([jobs] { jobs->work(); });
  jobs->work();
  jobs->wait();
}

}  // namespace daftar
