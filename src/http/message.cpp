#include "daftar/http/message.h"

#include <fmt/core.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/url/parse.hpp>
#include <sstream>

#include "daftar/config/server_config.h"

namespace daftar::http {
namespace {

namespace beast = boost::beast::http;
namespace urls = boost::urls;

std::string lowered(std::string_view text) {
  return boost::algorithm::to_lower_copy(std::string{text}, std::locale::classic());
}

void read_target(std::string_view target, Request& request) {
  const auto url = urls::parse_origin_form(target);
  if (!url) throw Failure(Status::kBadRequest, "the request's path or query is not a valid URL");
  request.path = url->path();
  urls::encoding_opts as_forms_send_it;
  as_forms_send_it.space_as_plus = true;
  for (const auto& parameter : url->params(as_forms_send_it)) request.query[parameter.key] = parameter.value;
}

std::string name_in(std::string_view host) {
  if (host.empty()) return {};
  const bool has_port = host.find(':') != std::string_view::npos && !host.ends_with(']');
  const auto endpoint = config::parse_endpoint(fmt::format("{}{}", host, has_port ? "" : ":80"));
  if (!endpoint) throw Failure(Status::kBadRequest, "the Host header is not valid");
  // What is bracketed, or all digits and dots, has been checked to be an address.
  if (host.starts_with('[') || endpoint->host.find_first_not_of("0123456789.") == std::string::npos)
    return {};
  std::string name = lowered(endpoint->host);
  if (name.ends_with('.')) name.pop_back();
  return name;
}

}  // namespace

std::string_view Request::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found != headers.end() ? found->second : std::string_view{};
}

Response say(Status status, std::string_view line) {
  return {.status = status, .body = fmt::format("{}\n", line)};
}

std::optional<Request> take_request(Bytes& bytes) {
  beast::request_parser<beast::empty_body> parser;
  parser.header_limit(kLargestHead);
  parser.body_limit(boost::none);
  boost::system::error_code error;
  const std::size_t used = parser.put(boost::asio::buffer(bytes), error);
  if (error == beast::error::need_more && bytes.size() < kLargestHead) return std::nullopt;
  if (error == beast::error::need_more || error == beast::error::header_limit) {
    throw Failure(Status::kHeadersTooLarge,
                  fmt::format("the request's line and headers are over {} KiB", kLargestHead / kKiB));
  }
  if (error)
    throw Failure(Status::kBadRequest, fmt::format("this is not an HTTP request: {}", error.message()));
  bytes.erase(0, used);

  const auto& head = parser.get();
  if (head.count(beast::field::host) > 1) throw Failure(Status::kBadRequest, "there are two Host headers");
  Request request{.method = head.method_string(), .keep_alive = parser.is_done() && parser.keep_alive()};
  read_target(head.target(), request);
  for (const auto& field : head) request.headers[lowered(field.name_string())] = field.value();
  request.host_name = name_in(request.header("host"));
  return request;
}

Bytes head_of(const Response& response, bool keep_alive) {
  beast::response_header<> head;
  head.result(static_cast<unsigned>(raw(response.status)));
  head.set(beast::field::content_type, response.type);
  head.set(beast::field::content_length, std::to_string(response.body.size()));
  head.set(beast::field::connection, keep_alive ? "keep-alive" : "close");
  for (const auto& [name, value] : response.headers) head.set(name, value);
  std::ostringstream out;
  out << head;
  return std::move(out).str();
}

}  // namespace daftar::http
