#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "daftar/base/environment.h"
#include "daftar/base/guarded.h"
#include "daftar/base/log_limit.h"
#include "daftar/security/sasl.h"

namespace daftar::security {

class Security;

struct Attempt {
  std::string address;
  std::string user;  // As the client gave it. Empty if it did not get so far.
  Mechanism mechanism = Mechanism::kPlain;
};

// Checks passwords, and slows and logs the attempts that fail. Any thread may call it.
class Logins {
 public:
  // Given the verifier that the password fits, or nothing.
  using Verdict = std::function<void(std::optional<Verifier>)>;

  Logins(const Security& security, const Environment& environment);

  void set_failure_delay(Millis delay) { failure_delay_ = delay; }

  // Posts the verdict to `loop`, by way of `conclude`, unless `asker` has gone before its turn.
  //
  // Passwords are hashed on one worker at a time, and addresses take turns, so a flood holds up neither the
  // disk nor other hosts. A password that was right the last time is known again without that work.
  void check_password(Attempt attempt, std::string password, std::weak_ptr<const void> asker, Executor& loop,
                      Verdict verdict);

  // Notes how an attempt ended, and posts `then` to `loop` when the client may know. After a few failures of
  // one user from one address, success takes as long as failure, so that a guesser gains nothing by not
  // waiting.
  void conclude(const Attempt& attempt, const Result<>& outcome, Executor& loop, Task then);

  // For the lines about connections that end before they have logged in, for any other reason.
  logging::Limit& strangers() { return strangers_; }

 private:
  struct Job {
    Attempt attempt;
    std::string password;
    std::weak_ptr<const void> asker;
    Executor* loop = nullptr;
    Verdict verdict;
  };
  struct Queue {
    std::map<std::string, std::deque<Job>> by_address;
    std::string last_served;
    bool running = false;
  };
  struct Failures {
    std::size_t whose = 0;
    int count = 0;
    Instant latest{};
  };
  struct Memory {
    Bytes key;                       // Random, and made on first use with the slots.
    std::vector<Failures> failures;  // A slot for each hash of address and user.
    std::map<std::string, Bytes>
        proven;  // By user: a keyed hash of the last right password and its verifier.
  };

  Guarded<Memory>::Lock memory();
  Failures& failures_of(Memory& held, const Attempt& attempt) const;
  Bytes fingerprint(const Verifier& verifier, std::string_view password);
  bool recognises(const Attempt& attempt, const Bytes& print);
  void hash_next();
  void settle(Job job, Verifier verifier, const Result<>& outcome);
  void log_failure(const Attempt& attempt, const Refusal& why);

  const Security& security_;
  Clock& clock_;
  Executor& workers_;
  std::atomic<Millis> failure_delay_{};
  logging::Limit failure_lines_;
  logging::Limit strangers_;
  Guarded<Queue> queue_;
  Guarded<Memory> memory_;
};

}  // namespace daftar::security
