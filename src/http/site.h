#pragma once

#include <atomic>
#include <optional>

#include "daftar/http/origin.h"
#include "gate.h"
#include "lane.h"
#include "sampler.h"
#include "view.h"

namespace daftar::http {

// Decides who is answered, with what, and on which threads.
class Site {
 public:
  // `loop` is the listener's thread, which must stop before this is destroyed.
  Site(const config::ServerConfig& config, Executor& loop);
  ~Site();

  void open(broker::Services& services);
  void close() { phase_ = Phase::kStopping; }
  Gate& gate() { return gate_; }

  // It never waits.
  void handle(const Request& request, Respond respond);

 private:
  enum class Phase { kStarting, kReady, kStopping };

  std::optional<Response> answer_at_the_door(const Request& request) const;
  void route(Request request, View view, Respond respond);
  void answer_api(const Request& request, const View& view, const Respond& respond);

  const KnownHosts hosts_;
  const bool public_metrics_;
  Gate gate_;
  std::atomic<Phase> phase_ = Phase::kStarting;
  Lane scrapes_;
  Lane console_;
  // These are set before the phase is `kReady`.
  broker::Services* services_ = nullptr;
  std::optional<Sampler> sampler_;
};

}  // namespace daftar::http
