#include "daftar/config/security.h"

#include <fmt/format.h>

#include <algorithm>

#include "daftar/base/address_range.h"
#include "daftar/config/text.h"
#include "numbers.h"

namespace daftar::config {
namespace {

constexpr std::size_t kLongestUserName = 255;

// A YAML list arrives joined by commas, but so are the parts of a certificate's subject.
std::size_t end_of_principal(std::string_view text) {
  const std::size_t end = std::min(text.find(';'), text.size());
  for (std::size_t comma = text.find(','); comma < end; comma = text.find(',', comma + 1)) {
    if (trim(text.substr(comma + 1)).starts_with(acl::kUserPrefix)) return comma;
  }
  return end;
}

}  // namespace

Result<> check_user_name(std::string_view name) {
  constexpr ErrorCode kCode = ErrorCode::kUnacceptableCredential;
  if (name.empty() || name.size() > kLongestUserName) {
    return refuse(kCode, "a user name must have 1 to {} bytes", kLongestUserName);
  }
  if (std::ranges::any_of(name, [](unsigned char letter) { return letter < ' '; })) {
    return refuse(kCode, "the user name {} holds a control character", quote(name));
  }
  if (name == acl::kWildcard || name == acl::kAnonymous) {
    return refuse(kCode, "no user can be named {}, which has a meaning of its own in access rules", name);
  }
  return {};
}

std::string to_string(const QuotaEntity& entity) {
  std::vector<std::string> parts;
  const auto add = [&](std::string_view type, const std::optional<std::string>& name) {
    if (name)
      parts.push_back(name->empty() ? fmt::format("each {}", type)
                                    : fmt::format("{} {}", type, quote(*name)));
  };
  add("user", entity.user);
  add("client id", entity.client_id);
  add("address", entity.ip);
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::optional<std::vector<std::string>> parse_super_users(std::string_view text) {
  std::vector<std::string> principals;
  while (!text.empty()) {
    const std::size_t end = end_of_principal(text);
    const std::string_view principal = trim(text.substr(0, end));
    text.remove_prefix(std::min(text.size(), end + 1));
    if (principal.empty()) continue;
    if (!principal.starts_with(acl::kUserPrefix) || principal == acl::kUserPrefix) return std::nullopt;
    principals.emplace_back(principal);
  }
  return principals;
}

std::optional<std::vector<std::pair<std::string, std::int32_t>>> parse_address_limits(std::string_view text) {
  std::vector<std::pair<std::string, std::int32_t>> limits;
  for (const std::string_view item : split_list(text)) {
    const std::size_t colon = item.rfind(':');
    if (colon == std::string_view::npos) return std::nullopt;
    std::string address{trim(item.substr(0, colon))};
    std::erase_if(address, [](char letter) { return letter == '[' || letter == ']'; });
    const auto count = parse_number<std::int32_t>(trim(item.substr(colon + 1)));
    if (!AddressRange::parse(address) || !count || *count < 0) return std::nullopt;
    limits.emplace_back(std::move(address), *count);
  }
  return limits;
}

}  // namespace daftar::config
