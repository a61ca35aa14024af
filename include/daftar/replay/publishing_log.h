#pragma once

#include <atomic>
#include <memory>

#include "daftar/replay/state_log.h"

namespace daftar::replay {

// Publishes each append's ticket at once, and so before the runtime lets anything act on the append.
class PublishingLog final : public StateLog {
 public:
  PublishingLog(std::unique_ptr<StateLog> log, std::atomic<Ticket>& latest)
      : log_(std::move(log)), latest_(latest) {}

  Ticket append(std::span<const Entry> entries) override {
    const Ticket ticket = log_->append(entries);
    latest_.store(ticket, std::memory_order_release);
    return ticket;
  }

  void replay(const std::function<void(ByteView, std::optional<ByteView>)>& visit) override {
    log_->replay(visit);
  }

 private:
  std::unique_ptr<StateLog> log_;
  std::atomic<Ticket>& latest_;
};

}  // namespace daftar::replay
