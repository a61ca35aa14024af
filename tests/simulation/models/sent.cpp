#include "models/sent.h"

#include "daftar/record/headers.h"
#include "daftar/record/schedule.h"
#include "world/demand.h"

namespace daftar::sim {
namespace {

constexpr std::string_view kSerialHeader = "serial";

}  // namespace

void Fate::settle(bool found, std::string_view evidence) {
  demand(!found || may_stand, "{} was never committed, yet {}", name, evidence);
  demand(stands.value_or(found) == found, "{} {}, yet {}", name,
         found ? "was refused or aborted" : "was stored", evidence);
  stands = found;
}

Sent& Ledger::add(Sent sent) {
  sent.serial = next_serial();
  const std::string serial = std::to_string(sent.serial);
  const std::string delay = std::to_string(sent.delay_ms.value_or(0));
  const std::string ttl = std::to_string(sent.ttl_ms.value_or(0));
  std::vector<record::Header> headers{{kSerialHeader, serial}};
  if (sent.delay_ms) headers.push_back({record::kDelayHeader, delay});
  if (sent.ttl_ms) headers.push_back({record::kTtlHeader, ttl});
  sent.record.headers = record::write_headers(headers);
  return all_.emplace_back(std::move(sent));
}

Sent& Ledger::original_of(const TestRecord& found) {
  const auto serial = static_cast<std::size_t>(std::stoll(header_of(found, kSerialHeader).value_or("-1")));
  demand(serial < all_.size() && all_[serial].record.key == found.key &&
             all_[serial].record.value == found.value,
         "offset {} has a record that nobody sent", raw(found.offset));
  return all_[serial];
}

std::optional<std::string> header_of(const TestRecord& record, std::string_view key) {
  for (const record::Header& header : record::read_headers(record.headers)) {
    if (header.key == key) return std::optional<std::string>{header.value};
  }
  return std::nullopt;
}

}  // namespace daftar::sim
