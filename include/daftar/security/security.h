#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "daftar/base/log_limit.h"
#include "daftar/config/server_config.h"
#include "daftar/replay/runtime.h"
#include "daftar/security/logins.h"
#include "daftar/security/state.h"

namespace daftar::security {

inline constexpr std::string_view kDeadLetterTopic = "errors.deadletterqueue.topic.name";

// A rule that a deletion matched, and why it stays, if it does.
struct Matched {
  acl::Rule rule;
  Result<> deleted;
};

// The users, access rules and quotas in force: those that the file declares, and those that clients have set,
// which are stored. Each belongs to one or the other, and the file takes over any that it names. Any thread
// may call it.
//
// A change is in force when it returns. The caller shows a client nothing until ticket() commits.
class Security {
 public:
  // Replays the log, which may hold other machines' records too, and declares the file's.
  Security(const config::ServerConfig& config, const Environment& environment,
           std::unique_ptr<replay::StateLog> log);

  // Replaces all that an earlier file declared. It hashes each password, so keep it off the event loops.
  // Access control that is on stays on, lest the deletion of the last rule open everything.
  void declare(const config::ServerConfig& config);

  // These three take no lock. The generation goes up with every change.
  std::uint64_t generation() const { return generation_.load(std::memory_order_acquire); }
  Ticket ticket() const { return ticket_.load(std::memory_order_acquire); }
  bool acls_enabled() const { return acls_enabled_.load(std::memory_order_acquire); }

  // Decisions. A connection asks through its Access, which remembers the answers.
  bool is_unrestricted(const Caller& caller) const;
  acl::Operations operations(const Caller& caller, acl::Resource resource) const;
  bool allowed(const Caller& caller, acl::Operation operation, acl::Resource resource) const {
    return operations(caller, resource).has(operation);
  }
  bool allowed_on_any(const Caller& caller, acl::Operation operation, acl::ResourceType type) const;
  void log_denial(const Caller& caller, acl::Operation operation, acl::Resource resource) const;

  std::vector<acl::Rule> find_rules(const acl::Filter& filter) const;
  // Each of these answers in the order of its arguments, and logs what `by` changed.
  std::vector<Result<>> create_rules(const Caller& by, std::span<const acl::Rule> rules);
  std::vector<Result<std::vector<Matched>>> delete_rules(const Caller& by,
                                                         std::span<const acl::Filter> filters);

  Logins& logins() { return logins_; }
  bool has_users() const;
  bool has_user(std::string_view name) const;
  // It takes as long for a user who does not exist.
  Verifier verifier_or_decoy(std::string_view user, Mechanism mechanism) const;
  // False once the user has gone, or has another password.
  bool still_has(std::string_view user, const Verifier& verifier) const;
  // The iterations of each verifier of each user.
  std::map<std::string, std::map<Mechanism, std::int32_t>> describe_users() const;
  Result<> change_credential(const Caller& by, const CredentialChange& change);

  std::map<config::QuotaEntity, config::QuotaValues> describe_quotas() const;
  // All or none.
  Result<> change_quotas(const Caller& by, std::span<const QuotaChange> changes, bool validate_only);
  std::optional<Share> find_quota(std::string_view quota, std::string_view user,
                                  std::string_view client_id) const;
  Allowances& allowances() { return allowances_; }

  // A group may come to read a topic only after someone has chosen where its dead letters go, so who did is
  // kept, and is asked again of each topic.
  void sponsor(const Caller& by, const std::string& group, std::span<const std::string> configs);
  // Refuses if a sponsor who cannot read `source` has the use of `target`, or if whoever named that may no
  // longer write to it and it is not `marked` as meant for dead letters.
  Result<> check_dead_letters(const std::string& group, std::string_view source, std::string_view target,
                              bool marked) const;

 private:
  template <class Reply>
  using Decision = replay::Decision<State::Record, Reply>;

  template <class Look>
  auto read(Look&& look) const {
    return runtime_.read(std::forward<Look>(look)).reply;
  }
  template <class Decide, class Then>
  auto write(Decide&& decide, Then&& then) {
    const auto publish = [&](State& state, auto&) {
      then(state);
      generation_.fetch_add(1, std::memory_order_release);
    };
    return runtime_.write(std::forward<Decide>(decide), publish).reply;
  }
  template <class Decide>
  auto write(Decide&& decide) {
    return write(std::forward<Decide>(decide), [](State&) {});
  }

  // Made when first needed.
  Bytes salt_secret();

  std::atomic<std::uint64_t> generation_ = 1;
  std::atomic<Ticket> ticket_{};
  std::atomic<bool> acls_enabled_ = false;
  replay::Runtime<State> runtime_;
  Logins logins_;
  Allowances allowances_;
  const Clock& clock_;
  mutable logging::Limit denial_lines_;
};

}  // namespace daftar::security
