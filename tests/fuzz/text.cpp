#include "cli/failure.h"
#include "cli/record_format.h"
#include "cli/record_input.h"
#include "daftar/group/consumer_protocol.h"
#include "daftar/group/name_pattern.h"
#include "daftar/http/message.h"
#include "daftar/record/headers.h"
#include "daftar/security/sasl.h"
#include "queue/route.h"
#include "support/fuzz.h"

// The small languages: logins, subscriptions, patterns, the commands' formats, and HTTP.
namespace daftar::fuzz {
namespace {

constexpr Mechanism kScram = Mechanism::kScramSha256;

security::ScramClient scram_client() { return {kScram, "sh=,op", "secret", "client"}; }

// One iteration keeps hashing from taking all the time.
Bytes challenge(security::ScramServer& server) {
  return server.challenge(security::Verifier::of(kScram, "salt", 1, "salted"), "server");
}

bool scram_server(ByteView input) {
  security::ScramServer server;
  if (!server.begin(cut(input))) return false;
  challenge(server);
  std::ignore = server.finish(input);
  return true;
}

Seeds scram_requests() {
  security::ScramClient client = scram_client();
  const Bytes first = client.first();
  return {joined(first, client.prove("r=clientserver,s=c2FsdA==,i=4096").value())};
}

bool scram_challenge(ByteView input) {
  security::ScramClient client = scram_client();
  if (!client.prove(cut(input))) return false;
  std::ignore = client.confirm(input);
  return true;
}

Seeds scram_replies() { return {joined("r=clientserver,s=c2FsdA==,i=4096", "v=c2lnbmVk")}; }

bool plain(ByteView input) { return security::read_plain_token(input).has_value(); }
Seeds plain_tokens() { return {security::plain_token({"shop", "secret"})}; }

bool consumer_protocol(ByteView input) {
  const bool subscription = group::read_subscription(input).has_value();
  return group::read_assignment(input).has_value() && subscription;
}

// An assignment of one partition, which begins as a subscription does.
Seeds assignments() { return {Bytes{"\0\0\0\0\0\1\0\6orders\0\0\0\1\0\0\0\2\xff\xff\xff\xff", 26}}; }

bool name_pattern(ByteView input) {
  const group::NamePattern pattern{cut(input)};
  return pattern.validity() && pattern.matches(input);
}
Seeds name_patterns() { return {joined("(orders|jobs)-[0-9]+", "jobs-12"), joined("a|b|c", "b")}; }

bool route_pattern(ByteView input) {
  const ByteView pattern = cut(input);
  return queue::matches(pattern, input);
}
Seeds route_patterns() { return {joined("order.*.#.sms", "order.eu.new.paid.sms"), joined("#.#", "")}; }

template <class Run>
bool as_a_command(const Run& run) {
  try {
    run();
    return true;
  } catch (const cli::Misuse&) {
    return false;
  } catch (const cli::Failure&) {
    return false;
  }
}

bool output_format(ByteView input) {
  const ByteView format = cut(input);
  const std::vector<record::Header> headers{{input, input}, {"null"}};
  const Bytes stored = record::write_headers(headers);
  const record::Record each{.timestamp = 1'800'000'000'000, .key = input, .value = input, .headers = stored};
  return as_a_command([&] {
    std::string text;
    for (const cli::RecordFormat& print : {cli::json_format({}), cli::record_format(format)})
      print({{"orders", 2}, {}, each, {}, 1}, text);
  });
}

bool input_format(ByteView input) {
  constexpr int kEnoughRecords = 100;
  const ByteView format = cut(input);
  return as_a_command([&] {
    cli::RecordInput records{format, {}, [&](std::span<char> into) {
                               const std::size_t count =
                                   input.copy(into.data(), std::min<std::size_t>(into.size(), 7));
                               input.remove_prefix(count);
                               return count;
                             }};
    for (int count = 0; count < kEnoughRecords && records.next() != nullptr;) ++count;
  });
}

// A test gives a format and then its input.
Seeds formats() {
  const Seeds texts = literals_in("tests/unit/cli/formats_test.cpp");
  Seeds seeds;
  for (std::size_t i = 1; i < texts.size(); ++i) seeds.push_back(joined(texts[i - 1], texts[i]));
  return seeds;
}

bool http_requests(ByteView input) {
  Bytes bytes{input};
  try {
    while (http::take_request(bytes)) continue;
  } catch (const http::Failure&) {
    return false;
  }
  return bytes.empty() && !input.empty();
}

Seeds http_heads() {
  Seeds seeds = literals_in("tests/unit/http/http_test.cpp");
  seeds.emplace_back("GET /api/messages?topic=a%2Eb&text=x+y&limit=5 HTTP/1.1\r\nHost: [::1]:9644\r\n\r\n");
  return seeds;
}

}  // namespace

std::vector<Target> targets() {
  return {{"scram-server", scram_server, scram_requests},
          {"scram-client", scram_challenge, scram_replies},
          {"plain", plain, plain_tokens},
          {"consumer-protocol", consumer_protocol, assignments},
          {"name-pattern", name_pattern, name_patterns},
          {"route-pattern", route_pattern, route_patterns},
          {"output-format", output_format, formats},
          {"input-format", input_format, formats},
          {"http", http_requests, http_heads}};
}

}  // namespace daftar::fuzz
