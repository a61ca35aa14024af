#include "daftar/security/logins.h"

#include <algorithm>

#include "daftar/base/log.h"
#include "daftar/base/meters.h"
#include "daftar/config/text.h"
#include "daftar/security/security.h"

namespace daftar::security {
namespace {

constexpr ErrorCode kLoginFailed = ErrorCode::kSaslAuthenticationFailed;

constexpr int kFreeFailures = 3;
constexpr int kLongestDelay = 10;  // In multiples of the shortest.
constexpr std::chrono::minutes kForgiveness{1};
constexpr std::size_t kFailureSlots = 4096;
constexpr std::size_t kMostProven = 10'000;
constexpr std::size_t kMostWaitingPerAddress = 4096;

}  // namespace

Logins::Logins(const Security& security, const Environment& environment)
    : security_(security), clock_(environment.clock), workers_(environment.workers) {}

Guarded<Logins::Memory>::Lock Logins::memory() {
  auto held = memory_.lock();
  if (held->key.empty()) *held = {random_bytes(32), std::vector<Failures>(kFailureSlots)};
  return held;
}

Logins::Failures& Logins::failures_of(Memory& held, const Attempt& attempt) const {
  const std::size_t whose =
      std::hash<Bytes>{}(fmt::format("{}{} {}", held.key, attempt.address, attempt.user));
  Failures& slot = held.failures[whose % held.failures.size()];
  if (slot.whose != whose || clock_.now() > slot.latest + kForgiveness) slot = {whose};
  return slot;
}

Bytes Logins::fingerprint(const Verifier& verifier, std::string_view password) {
  const Bytes key = memory()->key + verifier.stored_key;
  return hmac(Mechanism::kScramSha256, key, password);
}

// Someone who may be guessing always pays for the hash.
bool Logins::recognises(const Attempt& attempt, const Bytes& print) {
  const auto held = memory();
  const auto found = held->proven.find(attempt.user);
  return failures_of(*held, attempt).count < kFreeFailures && found != held->proven.end() &&
         same_secret(found->second, print);
}

void Logins::check_password(Attempt attempt, std::string password, std::weak_ptr<const void> asker,
                            Executor& loop, Verdict verdict) {
  Job job{std::move(attempt), std::move(password), std::move(asker), &loop, std::move(verdict)};
  Verifier verifier = security_.verifier_or_decoy(job.attempt.user, Mechanism::kPlain);
  if (recognises(job.attempt, fingerprint(verifier, job.password))) {
    return settle(std::move(job), std::move(verifier), {});
  }
  {
    const auto queue = queue_.lock();
    if (std::deque<Job>& waiting = queue->by_address[job.attempt.address];
        waiting.size() < kMostWaitingPerAddress) {
      waiting.push_back(std::move(job));
      if (!std::exchange(queue->running, true)) workers_.post([this] { hash_next(); });
      return;
    }
  }
  settle(std::move(job), {}, refuse(kLoginFailed, "too many passwords from there wait to be checked"));
}

void Logins::hash_next() {
  Job job;
  {
    const auto queue = queue_.lock();
    queue->running = !queue->by_address.empty();
    if (!queue->running) return;
    auto turn = queue->by_address.upper_bound(queue->last_served);
    if (turn == queue->by_address.end()) turn = queue->by_address.begin();
    queue->last_served = turn->first;
    job = std::move(turn->second.front());
    turn->second.pop_front();
    if (turn->second.empty()) queue->by_address.erase(turn);
  }
  Verifier verifier = security_.verifier_or_decoy(job.attempt.user, Mechanism::kPlain);
  Bytes print = fingerprint(verifier, job.password);
  Result<> outcome;
  if (job.asker.expired()) {
    outcome = refuse(kLoginFailed, "it left without waiting for the answer");
  } else if (recognises(job.attempt, print) || verifier.accepts(job.password)) {
    const auto held = memory();
    if (held->proven.size() >= kMostProven) held->proven.clear();
    held->proven[job.attempt.user] = std::move(print);
  } else {
    outcome = refuse(kLoginFailed, "{}", kWrongLogin);
  }
  settle(std::move(job), std::move(verifier), outcome);
  workers_.post([this] { hash_next(); });
}

void Logins::settle(Job job, Verifier verifier, const Result<>& outcome) {
  auto fitting = outcome ? std::optional{std::move(verifier)} : std::nullopt;
  conclude(job.attempt, outcome, *job.loop,
           [asker = std::move(job.asker), verdict = std::move(job.verdict), fitting = std::move(fitting)] {
             if (!asker.expired()) verdict(fitting);
           });
}

void Logins::conclude(const Attempt& attempt, const Result<>& outcome, Executor& loop, Task then) {
  int earlier = 0;
  {
    const auto held = memory();
    Failures& failures = failures_of(*held, attempt);
    earlier = std::exchange(failures.count, outcome ? 0 : std::min(failures.count + 1, kLongestDelay));
    failures.latest = clock_.now();
  }
  if (!outcome) log_failure(attempt, outcome.error());
  if (outcome && earlier < kFreeFailures) return loop.post(std::move(then));
  loop.post_after(failure_delay_.load() * std::min(earlier + 1, kLongestDelay), std::move(then));
}

// A name that is nobody's may be a password in the wrong place, so it is left out.
void Logins::log_failure(const Attempt& attempt, const Refusal& why) {
  meters::count(meters::Event::kFailedLogin);
  if (!failure_lines_.admits(clock_.now())) return;
  logging::warn("failed login from {} as {} with {}: {}", attempt.address,
                security_.has_user(attempt.user) ? config::quote(attempt.user) : "an unknown user",
                name_of(attempt.mechanism), why.message);
}

}  // namespace daftar::security
