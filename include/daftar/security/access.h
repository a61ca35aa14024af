#pragma once

#include <map>
#include <string>

#include "daftar/security/rules.h"

namespace daftar::security {

class Security;

// What one caller may do, as the rules stand at each call. Answers are remembered until the rules change, so
// a busy connection takes no lock. One thread at a time.
class Access {
 public:
  Access(const Security& security, Caller caller) : security_(security), caller_(std::move(caller)) {}

  const Caller& caller() const { return caller_; }
  // Two answers to one question can differ only if this does.
  std::uint64_t generation() const;

  // Access control is off, or the caller is a super user.
  bool is_unrestricted();
  acl::Operations operations(acl::Resource resource);
  // For what is merely left out of a listing.
  bool allows(acl::Operation operation, acl::Resource resource) {
    return operations(resource).has(operation);
  }
  // For what the caller asked for: a denial is logged.
  bool grants(acl::Operation operation, acl::Resource resource);

 private:
  using Answers = std::map<std::string, acl::Operations, std::less<>>;

  const Security& security_;
  Caller caller_;
  std::uint64_t generation_ = 0;  // That of what follows.
  bool unrestricted_ = false;
  std::map<acl::ResourceType, Answers> answers_;
};

}  // namespace daftar::security
