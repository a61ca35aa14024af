#pragma once

#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "daftar/base/environment.h"

namespace boost::asio {
class io_context;
}

namespace daftar::net {

// An executor on real threads. Tasks may be posted before `start`. One that throws ends the process, since
// that means a failed sync or a broken disk, after which nothing more may be acknowledged.
class Threads final : public Executor {
 public:
  // Delays are kept by `timekeeper`, or by these threads if it is null. Threads that keep no delays and no
  // sockets sleep on a futex, which is cheaper to wake than epoll.
  Threads(std::string name, int count, Executor* timekeeper = nullptr);
  ~Threads() override;

  // For threads that work in short bursts on which many wait: the kernel is asked to run them as soon as they
  // wake, at no greater share of the CPU. Call it before `start`.
  void prefer_short_turns() { short_turns_ = true; }

  // It runs after every task and every handler. Call it before `start`.
  void after_each_task(Task task) { after_each_ = std::move(task); }

  void start();
  // Returns when the running tasks have. The rest are dropped when it is destroyed.
  void stop();

  void post(Task task) override;
  void post_after(Millis delay, Task task) override;
  boost::asio::io_context& context() { return *context_; }

 private:
  std::string name_;
  int count_;
  bool short_turns_ = false;
  Task after_each_ = [] {};
  Executor* timekeeper_;
  std::unique_ptr<boost::asio::io_context> context_;
  std::vector<std::thread> threads_;
};

}  // namespace daftar::net
