#pragma once

#include <atomic>

#include "daftar/broker/services.h"
#include "daftar/http/history.h"

namespace daftar::http {

// Keeps the history: it takes a sample at the end of each step in which a client made a request, so an idle
// broker is never woken. There may be only one, and its executor must stop before it is destroyed.
class Sampler {
 public:
  Sampler(broker::Services& services, Executor& executor);
  ~Sampler();

  const History& history() const { return history_; }
  // Has this step sampled in any case. Any thread may call it.
  void sample_soon();

 private:
  void await_request();
  void sample();

  broker::Services& services_;
  Executor& executor_;
  History history_;
  std::atomic<bool> due_ = false;
};

}  // namespace daftar::http
