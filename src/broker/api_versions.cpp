#include <algorithm>
#include <cctype>

#include "daftar/broker/services.h"
#include "daftar/catalog/catalog.h"
#include "dispatch.h"
#include "features.h"
#include "record_handlers.h"

namespace daftar::broker {
namespace {

// Letters and digits, with dashes and dots allowed inside.
bool is_software_word(std::string_view text) {
  const auto plain = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  const auto inner = [&](unsigned char letter) { return plain(letter) || letter == '-' || letter == '.'; };
  return !text.empty() && plain(text.front()) && plain(text.back()) && std::ranges::all_of(text, inner);
}

ErrorCode check(const Call& call, const protocol::ApiVersionsRequest& request) {
  if (call.version >= 3 && !(is_software_word(request.client_software_name) &&
                             is_software_word(request.client_software_version))) {
    return ErrorCode::kInvalidRequest;
  }
  if (request.cluster_id.has_value() != (request.node_id != -1)) return ErrorCode::kInvalidRequest;
  const catalog::Catalog& catalog = call.services.catalog;
  if (request.cluster_id &&
      (*request.cluster_id != catalog.cluster_id() || request.node_id != catalog.broker_config()->node_id)) {
    return ErrorCode::kRebootstrapRequired;
  }
  return ErrorCode::kNone;
}

}  // namespace

protocol::ApiVersionsResponse handle(Call& call, const protocol::ApiVersionsRequest& request) {
  protocol::ApiVersionsResponse response{.error = check(call, request)};
  if (response.error != ErrorCode::kNone) return response;
  for (const protocol::ApiSpec& spec : served_apis()) {
    response.api_keys.push_back({spec.key, spec.versions.min, spec.versions.max});
  }
  response.finalized_features_epoch = 0;
  for (const auto& [name, level] : kFeatures) {
    response.supported_features.push_back({std::string{name}, level, level});
    response.finalized_features.push_back({std::string{name}, level, level});
  }
  return response;
}

}  // namespace daftar::broker
