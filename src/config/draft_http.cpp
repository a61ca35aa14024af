#include <algorithm>
#include <cctype>

#include "daftar/config/text.h"
#include "draft.h"

namespace daftar::config {
namespace {

// As a browser would send it, but for a leading `*.`.
std::optional<std::string> host_pattern(std::string_view text) {
  if (text.ends_with('.')) text.remove_suffix(1);
  const std::string_view name = text.starts_with("*.") ? text.substr(2) : text;
  if (!parse_endpoint(fmt::format("{}:0", name))) return std::nullopt;
  std::string pattern{text};
  std::ranges::transform(pattern, pattern.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return pattern;
}

}  // namespace

void Draft::set_http(const Place& place, std::string_view text) {
  Http& http = loaded_.config.http;
  http.asked_for = true;
  http_place_ = place;
  if (equal_but_for_case(trim(text), "off")) return http.bind.reset();
  const Result<Endpoint> endpoint = parse_endpoint(text);
  if (accept(place, endpoint)) http.bind = *endpoint;
}

void Draft::set_http_hosts(const Place& place, std::string_view names) {
  std::vector<std::string>& hosts = loaded_.config.http.allowed_hosts;
  hosts.clear();
  for (const std::string_view name : split_list(names)) {
    if (std::optional<std::string> pattern = host_pattern(name)) {
      hosts.push_back(std::move(*pattern));
    } else {
      error(place, fmt::format("an allowed host cannot be {}: write a name such as events.example.com or "
                               "*.example.com, with no scheme, port or path",
                               quote(name)));
    }
  }
}

void Draft::set_public_metrics(const Place& place, std::string_view text) {
  bool& open = loaded_.config.http.public_metrics;
  open = equal_but_for_case(trim(text), "true");
  if (open || equal_but_for_case(trim(text), "false")) return;
  error(place, fmt::format("public_metrics cannot be {}: it must be true or false", quote(text)));
}

}  // namespace daftar::config
