#include "clients/calls.h"
#include "clients/clients.h"
#include "daftar/protocol/list_offsets.h"

namespace daftar::sim {
namespace {

Story<> find_end_after_cut(Link& link, LogModel& log) {
  const int cuts = log.cuts();
  const auto end = co_await list_offset(link, log, protocol::ListOffsetsRequest::kLatest);
  if (end && cuts == log.cuts() && log.is_in_doubt()) log.ends_at(*end);
}

// From the log's start, to the end that it then has. Returns whether it got there.
Story<bool> scan(Link& link, LogModel& log, bool committed_only) {
  if (log.is_in_doubt()) co_await find_end_after_cut(link, log);
  for (Offset from = log.marks().start; !log.is_in_doubt();) {
    const auto reading = co_await read(link, log, from, committed_only);
    if (!reading || reading->at_end) co_return reading.has_value();
    from = reading->next;
  }
  co_return false;
}

// No record that is still there and is known to be as late may come before the one found.
Story<> look_up_a_time(Link& link, LogModel& log) {
  if (log.placed().empty() || log.topic.rules.compacted) co_return;
  const Sent& sought = *link.world().dice.among(log.placed()).second;
  const Offset offset = sought.record.offset;
  const auto found = co_await list_offset(link, log, sought.record.timestamp);
  if (!found) co_return;
  const auto start = co_await list_offset(link, log, protocol::ListOffsetsRequest::kEarliest);
  if (!start || *start > offset) co_return;
  const auto there = log.placed().find(*found);
  demand(*found != kNoOffset && *found <= offset &&
             (there == log.placed().end() || there->second->record.timestamp >= sought.record.timestamp),
         "a lookup of the time of offset {} of {} gave {}", raw(offset), log.name, raw(*found));
}

Story<> audit_after_starts(Stage& stage) {
  World& world = stage.world;
  Link link{world};
  for (int audited = 0; world.is_stormy();) {
    co_await world.pause(Millis{100});
    if (!world.host.is_up() || world.moment().life == audited) continue;
    audited = world.moment().life;
    // NOLINTNEXTLINE(modernize-loop-convert): topics are added while it waits.
    for (std::size_t topic = 0; topic < stage.topics.size(); ++topic) {
      std::deque<LogModel>& logs = stage.topics[topic].partitions;
      for (std::size_t index = 0; index < logs.size() && !stage.topics[topic].doomed; ++index)
        co_await scan(link, logs[index], world.dice.one_in(2));
    }
  }
}

// Mostly at the end, where what is not yet durable or decided would show.
Story<> read_here_and_there(Stage& stage) {
  World& world = stage.world;
  Link link{world};
  while (world.is_stormy()) {
    co_await world.pause(stage.pace / 2);
    LogModel* log = stage.any_log([](const LogModel&) { return true; });
    if (log == nullptr) continue;
    if (world.dice.one_in(8)) {
      co_await look_up_a_time(link, *log);
      continue;
    }
    const bool committed_only = world.dice.one_in(2);
    const Offset end = committed_only ? log->marks().stable : log->marks().end;
    const Offset from = std::max(Offset{}, end - (world.dice.one_in(4) ? world.dice.below(40) : 0));
    const Millis wait = world.dice.up_to(Millis{100});
    co_await read(link, *log, from, committed_only, wait);
  }
}

// Every transaction must come to an end, and every record must be found, by readers of both kinds.
Story<> judge_logs(Stage& stage) {
  Link link{stage.world};
  for (TopicModel& topic : stage.topics) {
    for (LogModel& log : topic.partitions) {
      for (bool done = topic.doomed; !done;) {
        const bool read_all = co_await scan(link, log, false);
        const bool read_committed = co_await scan(link, log, true);
        done = read_all && read_committed && log.marks().stable == log.marks().end;
        if (!done) co_await stage.world.pause(Millis{1'000});
      }
    }
  }
}

}  // namespace

void add_auditor(Stage& stage) {
  stage.world.spawn("the audit", audit_after_starts(stage));
  stage.world.spawn("a reader", read_here_and_there(stage));
  stage.verdicts.push_back({"every log's being readable to its end", [&stage] { return judge_logs(stage); }});
  stage.world.host.after_power_cut = [&stage] {
    for (TopicModel& topic : stage.topics) {
      for (LogModel& log : topic.partitions) log.cut_power();
    }
  };
}

}  // namespace daftar::sim
