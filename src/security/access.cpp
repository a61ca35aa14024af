#include "daftar/security/access.h"

#include "daftar/security/security.h"

namespace daftar::security {
namespace {

// Clients choose the names, so what a connection holds of them is bounded.
constexpr std::size_t kMostAnswers = 256;
constexpr std::size_t kLongestRemembered = 255;

}  // namespace

std::uint64_t Access::generation() const { return security_.generation(); }

bool Access::is_unrestricted() {
  if (const std::uint64_t current = generation(); current != generation_) {
    generation_ = current;
    unrestricted_ = security_.is_unrestricted(caller_);
    answers_.clear();
  }
  return unrestricted_;
}

acl::Operations Access::operations(acl::Resource resource) {
  if (is_unrestricted()) return kEverything;
  Answers& answers = answers_[resource.type];
  if (const auto found = answers.find(resource.name); found != answers.end()) return found->second;
  const acl::Operations answer = security_.operations(caller_, resource);
  if (answers.size() == kMostAnswers) answers.clear();
  if (resource.name.size() <= kLongestRemembered) answers.emplace(resource.name, answer);
  return answer;
}

bool Access::grants(acl::Operation operation, acl::Resource resource) {
  if (allows(operation, resource)) return true;
  security_.log_denial(caller_, operation, resource);
  return false;
}

}  // namespace daftar::security
