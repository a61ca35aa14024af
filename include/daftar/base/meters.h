#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <utility>

#include "daftar/base/environment.h"
#include "daftar/base/error_code.h"

// What the process counts as it works. Like the log, they are global, and nothing decides by them. Each
// thread counts in memory of its own, so counting takes no lock and shares no cache line; `read` adds them
// up.
namespace daftar::meters {

// A count with one writer at a time and any number of readers, which spares the writer a locked instruction.
class Tally {
 public:
  void add(std::uint64_t more) { count_.store(value() + more, std::memory_order_relaxed); }
  std::uint64_t value() const { return count_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> count_ = 0;
};

enum class Event { kConnectionOpened, kConnectionClosed, kConnectionRefused, kBadRequest, kFailedLogin };
inline constexpr std::size_t kEvents = raw(Event::kFailedLogin) + 1;

void count(Event event);

// A client's connection, for as long as this lives.
class Connection {
 public:
  Connection() { count(Event::kConnectionOpened); }
  ~Connection() { count(Event::kConnectionClosed); }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
};

// A client's request, from its start until its reply may leave.
class Request {
 public:
  explicit Request(std::int16_t api_key) : api_key_(api_key) {}
  void finish(ErrorCode error) const;

 private:
  std::int16_t api_key_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

// A round of the journal, from its closing until it is synced.
class Round {
 public:
  std::chrono::nanoseconds elapsed() const { return std::chrono::steady_clock::now() - began_; }
  void finish() const;

 private:
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

struct Durations {
  // The most that each bucket takes. There is one more, for whatever is longer.
  static constexpr std::array<std::int64_t, 16> kBoundsMicros{
      100,    250,     500,     1'000,   2'500,     5'000,     10'000,    25'000,
      50'000, 100'000, 250'000, 500'000, 1'000'000, 2'500'000, 5'000'000, 10'000'000};

  std::array<std::uint64_t, kBoundsMicros.size() + 1> buckets{};
  std::chrono::nanoseconds total{};
};

struct Readings {
  std::array<std::uint64_t, kEvents> events{};
  std::map<std::int16_t, Durations> requests;  // By API key, for those that were used.
  std::map<std::pair<std::int16_t, ErrorCode>, std::uint64_t> errors;  // By API key and error.
  Durations rounds;

  std::uint64_t operator[](Event event) const { return events.at(static_cast<std::size_t>(raw(event))); }
  std::uint64_t open_connections() const;
};

Readings read();

// Runs `task` once, on the thread that next finishes a request, so that whoever watches the broker can sleep
// while it is idle. The task must be short. Each call replaces the last one's task; an empty one cancels it,
// and returns only when it is not running.
void on_next_request(Task task);

}  // namespace daftar::meters
