#pragma once

#include <concepts>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "daftar/replay/state_log.h"

namespace daftar::replay {

// A state machine has no socket, file, clock or random source. `apply` is the only thing that changes its
// durable state, both live and at start-up.
template <class M>
concept Machine = requires(M machine, const typename M::Record& record, ByteView bytes) {
  machine.apply(record);
  { M::encode(record) } -> std::same_as<Entry>;
  // Nothing for a kind of key that is not this machine's; throws Malformed for one that makes no sense.
  { M::decode(bytes, std::optional<ByteView>{}) } -> std::same_as<std::optional<typename M::Record>>;
};

// What a machine wants stored, and what to answer once it is.
template <class Record, class Reply>
struct Decision {
  std::vector<Record> records;
  Reply reply;
};

// An answer that may reach a client only once `ticket` is committed.
template <class Reply>
struct Held {
  Reply reply;
  Ticket ticket{};
};

// Runs one state machine over its log, under a lock that is never held across I/O.
//
// Records are applied when they are appended, ahead of the disk, so that the next decision sees them. That is
// safe because every answer, a read's too, carries the ticket of the machine's latest append.
template <Machine M>
class Runtime {
 public:
  using Record = typename M::Record;

  // Replays the log into the machine.
  Runtime(M machine, std::unique_ptr<StateLog> log) : machine_(std::move(machine)), log_(std::move(log)) {
    log_->replay([this](ByteView key, std::optional<ByteView> value) {
      if (const std::optional<Record> record = M::decode(key, value)) machine_.apply(*record);
    });
  }

  // `decide(M&)` returns a Decision. It may change soft state, such as deadlines, and nothing else.
  // `then(M&, Reply&)` runs once the records are applied and still under the lock, for effects that must
  // happen in the log's order.
  template <class Decide, class Then>
  auto write(Decide&& decide, Then&& then) {
    const std::scoped_lock lock{mutex_};
    auto decision = std::forward<Decide>(decide)(machine_);
    store(decision.records);
    std::forward<Then>(then)(machine_, decision.reply);
    return Held<decltype(decision.reply)>{std::move(decision.reply), ticket_};
  }

  template <class Decide>
  auto write(Decide&& decide) {
    return write(std::forward<Decide>(decide), [](M&, auto&) {});
  }

  // `look(const M&)` returns the answer.
  template <class Look>
  auto read(Look&& look) const {
    const std::scoped_lock lock{mutex_};
    return Held<decltype(look(machine_))>{std::forward<Look>(look)(machine_), ticket_};
  }

 private:
  void store(const std::vector<Record>& records) {
    if (records.empty()) return;
    entries_.clear();
    for (const Record& record : records) entries_.push_back(M::encode(record));
    ticket_ = log_->append(entries_);
    for (const Record& record : records) machine_.apply(record);
  }

  mutable std::mutex mutex_;
  M machine_;
  std::unique_ptr<StateLog> log_;
  std::vector<Entry> entries_;  // Kept for its capacity.
  Ticket ticket_{};
};

}  // namespace daftar::replay
