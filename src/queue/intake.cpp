#include "intake.h"

#include <algorithm>

#include "daftar/record/schedule.h"
#include "route.h"

namespace daftar::queue {
namespace {

constexpr std::size_t kRecordOverhead = 16;
constexpr Timestamp kFarFuture = Timestamp{1} << 60;  // Later times are cut to it, so that no sum overflows.

}  // namespace

Job job_of(const Page::Line& line, Timestamp arrived) {
  const record::Record& record = line.record;
  const std::size_t size =
      record.key.value_or("").size() + record.value.value_or("").size() + record.headers.size();
  const Timestamp sent = record.timestamp < 0 ? arrived : std::min(record.timestamp, kFarFuture);
  // Produce refuses a header that makes no sense, but one may have been stored before it had a meaning.
  const record::Schedule schedule = record::read_schedule(record.headers).value_or(record::Schedule{});
  const Timestamp due = schedule.delay_ms ? sent + *schedule.delay_ms : 0;
  return {.offset = record.offset,
          .born = schedule.delay_ms ? due : std::min(sent, arrived),
          .due = due,
          .ttl_ms = schedule.ttl_ms.value_or(Job::kNoTtl),
          .key = record.key ? std::max(crc32c(*record.key), 1U) : 0,
          .size = static_cast<std::uint32_t>(size + kRecordOverhead),
          .ends_batch = line.ends_batch};
}

Arrivals jobs_in(const Page& page, const Pages::Wanted& from, std::size_t most, const config::Route* route) {
  const std::span<const Page::Line> lines = page.lines_from(from.offset);
  Arrivals arrivals{.end = page.end};
  arrivals.jobs.reserve(std::min(most, lines.size()));
  for (const Page::Line& line : lines) {
    if (arrivals.jobs.size() == most) {
      arrivals.end = line.record.offset;
      break;
    }
    if (line.aborted && from.isolation == partition::Isolation::kCommitted) continue;
    if (route == nullptr || matches(*route, line.record)) arrivals.jobs.push_back(job_of(line, page.arrived));
  }
  return arrivals;
}

}  // namespace daftar::queue
