#include "site.h"

#include <algorithm>
#include <array>

#include "api.h"
#include "assets.h"
#include "daftar/catalog/catalog.h"
#include "daftar/config/text.h"
#include "daftar/storage/store.h"
#include "metrics.h"

namespace daftar::http {
namespace {

using Pair = std::pair<std::string_view, std::string_view>;

constexpr std::string_view kMetricsPath = "/metrics";
constexpr std::string_view kApiPrefix = "/api/";

// Even a fault in the console could then neither make markup of a message nor send one anywhere, and no other
// origin may embed a response in any way.
constexpr std::array kSafeguards{
    Pair{"Content-Security-Policy",
         "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
         "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
         "require-trusted-types-for 'script'; trusted-types 'none'"},
    Pair{"Cross-Origin-Resource-Policy", "same-origin"},
    Pair{"X-Content-Type-Options", "nosniff"},
    Pair{"Referrer-Policy", "no-referrer"},
    Pair{"Cache-Control", "no-store"},
};

constexpr std::array kMediaTypes{
    Pair{".html", "text/html; charset=utf-8"},
    Pair{".css", "text/css; charset=utf-8"},
    Pair{".js", "text/javascript; charset=utf-8"},
    Pair{".svg", "image/svg+xml"},
};

Response console_file(std::string_view path) {
  const std::string_view name = path == "/" ? "index.html" : path.substr(1);
  const auto asset = std::ranges::find(assets(), name, &Asset::path);
  const auto* type =
      std::ranges::find_if(kMediaTypes, [&](const Pair& each) { return name.ends_with(each.first); });
  if (asset == assets().end() || type == kMediaTypes.end())
    return say(Status::kNotFound, "there is nothing here; try /, /metrics, /healthz or /readyz");
  return {.type = type->second, .body = std::string{asset->bytes}};
}

}  // namespace

Site::Site(const config::ServerConfig& config, Executor& loop)
    : hosts_(config),
      public_metrics_(config.http.public_metrics),
      gate_(config, loop),
      scrapes_("daftar-metrics", 1, loop),
      console_("daftar-console", 2, loop) {}

Site::~Site() {
  scrapes_.threads().stop();
  console_.threads().stop();
}

void Site::open(broker::Services& services) {
  services_ = &services;
  sampler_.emplace(services, scrapes_.threads());
  scrapes_.threads().start();
  console_.threads().start();
  phase_ = Phase::kReady;
}

void Site::handle(const Request& request, Respond respond) {
  const Respond guarded = [onward = std::move(respond)](Response response) {
    response.headers.insert(response.headers.end(), kSafeguards.begin(), kSafeguards.end());
    onward(std::move(response));
  };
  if (std::optional<Response> response = answer_at_the_door(request)) return guarded(std::move(*response));
  const auto admit = [this, request, guarded](View view) { route(request, std::move(view), guarded); };
  if (public_metrics_ && request.path == kMetricsPath) return admit(View{*services_});
  gate_.check(*services_, request, admit, guarded);
}

// Health checks, and the refusals that need no look at the broker.
std::optional<Response> Site::answer_at_the_door(const Request& request) const {
  if (request.method != "GET" && request.method != "HEAD") {
    Response refusal = say(Status::kMethodNotAllowed, "everything here is read-only; use GET");
    refusal.headers.emplace_back("Allow", "GET, HEAD");
    return refusal;
  }
  if (request.path == "/healthz") return say(Status::kOk, "alive");
  if (const Phase phase = phase_; phase != Phase::kReady)
    return say(Status::kUnavailable,
               phase == Phase::kStarting ? "the broker is starting" : "the broker is stopping");
  if (request.path == "/readyz") return say(Status::kOk, "ready");

  // Only a browser can be misled by a name, so a scraper may call the broker whatever it likes.
  const bool scraper = request.path == kMetricsPath && !from_a_browser(request);
  if (!scraper && !hosts_.cover(request)) {
    return say(Status::kForbidden,
               fmt::format("this broker does not know itself as {}; if that name is yours, add it to "
                           "`allowed_hosts` under `http`, or to DAFTAR_HTTP_ALLOWED_HOSTS",
                           config::quote(request.host_name)));
  }
  if (request.path.starts_with(kApiPrefix) && from_another_origin(request))
    return say(Status::kForbidden, "only the console's own pages may ask for this");
  return std::nullopt;
}

void Site::route(Request request, View view, Respond respond) {
  if (request.path == kMetricsPath) {
    scrapes_.take([seen = std::move(view)](const Respond& done) { done(scrape(seen)); }, std::move(respond));
  } else if (request.path.starts_with(kApiPrefix)) {
    console_.take([this, asked = std::move(request),
                   seen = std::move(view)](const Respond& done) { answer_api(asked, seen, done); },
                  std::move(respond));
  } else {
    respond(console_file(request.path));
  }
}

// As on the wire, what the answer shows is durable before it leaves.
void Site::answer_api(const Request& request, const View& view, const Respond& respond) {
  sampler_->sample_soon();
  Question question{view, sampler_->history(), request.query};
  Response response = answer(std::string_view{request.path}.substr(kApiPrefix.size()), question);
  services_->store.after(std::max(question.ticket, services_->catalog.ticket()), console_.threads(),
                         [respond, held = std::move(response)]() mutable { respond(std::move(held)); });
}

}  // namespace daftar::http
