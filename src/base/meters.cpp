#include "daftar/base/meters.h"

#include <algorithm>
#include <forward_list>

#include "daftar/base/guarded.h"

namespace daftar::meters {
namespace {

using std::chrono::steady_clock;

constexpr std::size_t kApiKeys = 128;

class Histogram {
 public:
  void add_since(steady_clock::time_point began) {
    const std::chrono::nanoseconds taken = steady_clock::now() - began;
    const std::int64_t micros = std::chrono::ceil<std::chrono::microseconds>(taken).count();
    std::size_t bucket = 0;
    while (bucket < Durations::kBoundsMicros.size() && micros > Durations::kBoundsMicros[bucket]) ++bucket;
    buckets_[bucket].add(1);
    nanos_.add(static_cast<std::uint64_t>(taken.count()));
  }

  bool empty() const {
    return std::ranges::all_of(buckets_, [](const Tally& bucket) { return bucket.value() == 0; });
  }

  void add_to(Durations& sum) const {
    for (std::size_t i = 0; i < buckets_.size(); ++i) sum.buckets[i] += buckets_[i].value();
    sum.total += std::chrono::nanoseconds{nanos_.value()};
  }

 private:
  std::array<Tally, Durations::kBoundsMicros.size() + 1> buckets_;
  Tally nanos_;
};

// One thread's counts. They outlive it.
struct alignas(64) Shard {
  std::array<Tally, kEvents> events;
  std::array<Histogram, kApiKeys> requests;
  Histogram rounds;
  Guarded<decltype(Readings::errors)> errors;  // Only a reader contends for it.
};

Guarded<std::forward_list<Shard>>& shards() {
  static Guarded<std::forward_list<Shard>> all;
  return all;
}

Shard& own_shard() {
  thread_local Shard* own = nullptr;
  if (own == nullptr) [[unlikely]] {
    own = &shards().lock()->emplace_front();
  }
  return *own;
}

std::atomic<bool> watched = false;

Guarded<Task>& watcher() {
  static Guarded<Task> task;
  return task;
}

void tell_watcher() {
  const auto task = watcher().lock();
  watched = false;
  if (*task) std::exchange(*task, {})();
}

}  // namespace

void count(Event event) { own_shard().events[static_cast<std::size_t>(raw(event))].add(1); }

void Request::finish(ErrorCode error) const {
  Shard& shard = own_shard();
  if (const auto key = static_cast<std::size_t>(api_key_); key < kApiKeys)
    shard.requests[key].add_since(began_);
  if (error != ErrorCode::kNone) ++(*shard.errors.lock())[{api_key_, error}];
  if (watched.load(std::memory_order_relaxed)) [[unlikely]] {
    tell_watcher();
  }
}

void Round::finish() const { own_shard().rounds.add_since(began_); }

// Shards are read one after another, so a closing may be seen without its opening.
std::uint64_t Readings::open_connections() const {
  const std::uint64_t opened = (*this)[Event::kConnectionOpened];
  return opened - std::min(opened, (*this)[Event::kConnectionClosed]);
}

Readings read() {
  Readings readings;
  const auto all = shards().lock();
  for (const Shard& shard : *all) {
    for (std::size_t i = 0; i < kEvents; ++i) readings.events[i] += shard.events[i].value();
    for (std::size_t key = 0; key < kApiKeys; ++key) {
      const Histogram& requests = shard.requests[key];
      if (!requests.empty()) requests.add_to(readings.requests[static_cast<std::int16_t>(key)]);
    }
    shard.rounds.add_to(readings.rounds);
    const auto errors = shard.errors.lock();
    for (const auto& [kind, times] : *errors) readings.errors[kind] += times;
  }
  return readings;
}

void on_next_request(Task task) {
  const auto current = watcher().lock();
  *current = std::move(task);
  watched = static_cast<bool>(*current);
}

}  // namespace daftar::meters
