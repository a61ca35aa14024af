#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

#include "daftar/base/ids.h"

// Threads, time and chance reach the broker only through these, so it can also run on one thread from a seed.
namespace daftar {

using Task = std::function<void()>;
using Millis = std::chrono::milliseconds;

// A reading of the clock that never jumps. Deadlines use it; what is stored uses Timestamp.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Millis>;

class Clock {
 public:
  virtual ~Clock() = default;
  virtual Timestamp wall() const = 0;
  virtual Instant now() const = 0;
};

// Somewhere to run tasks. Any thread may call it, and a task never runs inside the call that hands it over.
class Executor {
 public:
  virtual ~Executor() = default;
  virtual void post(Task task) = 0;
  // There is no cancelling: a task that may have become needless checks that when it runs.
  virtual void post_after(Millis delay, Task task) = 0;
};

// Any thread may call it.
class Random {
 public:
  virtual ~Random() = default;
  virtual std::uint64_t next() = 0;

  // Never zero, and never printed with a leading dash, which a command line would take for a flag.
  Uuid uuid();
};

struct Environment {
  Clock& clock;
  Random& random;
  Executor& timers;   // One thread, for short tasks that never block.
  Executor& journal;  // For the journal writer alone, which posts a task only once its last has begun.
  Executor& workers;  // A few threads, for whatever else waits on the disk.
};

}  // namespace daftar
