#include "commands.h"
#include "daftar/client/member.h"
#include "daftar/client/reader.h"
#include "daftar/config/text.h"
#include "places.h"
#include "record_printer.h"
#include "selection.h"
#include "signals.h"

namespace daftar::cli {
namespace {

using client::Steady;
using client::TopicPartition;
using protocol::IsolationLevel;

constexpr Millis kTick{200};
constexpr Millis kCommitInterval{1000};

Range chosen_range(const Arguments& args) {
  const std::string text = args.text("--offset");
  const std::optional<Range> range = parse_range(text, wall_time());
  if (!range)
    args.reject("--offset", fmt::format("{} is not FROM or FROM:UNTIL, where each is like {}",
                                        config::quote(text), kPlaceForms));
  if (range->until && range->until->kind == range->from.kind) {
    const bool counts_back = range->from.kind == client::Place::Kind::kBeforeEnd;
    if (counts_back ? range->until->value >= range->from.value : range->until->value <= range->from.value) {
      args.reject("--offset",
                  fmt::format("{} holds nothing, since a range leaves out its end", config::quote(text)));
    }
  }
  return *range;
}

RecordFormat chosen_format(const Context& context) {
  const Arguments& args = context.args;
  const std::string format = args.text("--format");
  if (format == "json") {
    const bool indented = args.has("--pretty-print") ? args.flag("--pretty-print") : !context.json();
    return json_format({indented, !args.flag("--meta-only")});
  }
  if (context.json() || args.flag("--meta-only"))
    args.reject("--format", "it cannot go with --json or --meta-only");
  return record_format(format);
}

class Consumption {
 public:
  explicit Consumption(Context& context)
      : context_(context),
        args_(context.args),
        range_(chosen_range(args_)),
        limit_(args_.number("--num", 0, INT64_MAX)),
        isolation_(args_.flag("--read-uncommitted") || !args_.flag("--read-committed")
                       ? IsolationLevel::kReadUncommitted
                       : IsolationLevel::kReadCommitted),
        printer_(context, chosen_format(context)),
        cluster_(context.cluster()),
        reader_(cluster_, isolation_) {
    if (args_.has("--group") && args_.has("--partitions"))
      args_.reject("--partitions", "a group chooses its members' partitions");
  }

  int run() {
    topics_ = chosen_topics(context_, "TOPIC");
    const client::Partitions partitions = chosen_partitions(context_, topics_);
    starts_ = locate(cluster_, partitions, range_.from, isolation_);
    if (range_.until) ends_ = locate(cluster_, partitions, *range_.until, isolation_);
    signals_.emplace();
    args_.has("--group") ? read_in_group(args_.text("--group")) : read_alone();
    if (signals_->stopping() && (range_.until || limit_ > 0)) throw Failure("interrupted before the end");
    return EXIT_SUCCESS;
  }

 private:
  void read_alone() {
    for (const auto& [partition, start] : starts_) read(partition, start);
    while (!finished()) {
      print_some();
      for (const TopicPartition& partition : new_partitions()) read(partition, Offset{});
    }
  }

  void read_in_group(const std::string& group) {
    client::Member member{cluster_, group, topics_};
    while (const std::optional<client::Partitions> assigned = member.join(signals_->descriptor())) {
      reader_.clear();
      const client::Offsets commits =
          client::Patience{cluster_, client::Patience::With::kDisconnectionsToo}.retry(
              [&] { return resumption(group, *assigned); });
      for (const TopicPartition& partition : *assigned) read(partition, commits.at(partition));
      unassigned_ = assigned->empty();
      if (unassigned_) context_.note("The group gives this member no partitions for now.");

      client::Deadline next_commit = Steady::now() + kCommitInterval;
      while (!finished() && !member.must_join() && new_partitions().empty()) {
        print_some();
        if (Steady::now() < next_commit) continue;
        if (member.commit(uncommitted_)) uncommitted_.clear();
        next_commit = Steady::now() + kCommitInterval;
      }
      const bool committed = member.commit(std::exchange(uncommitted_, {}));
      if (!finished()) continue;
      if (committed) return;
      throw Failure(
          "the group rebalanced before the last records were committed, so it may deliver them again");
    }
  }

  // Where the group left off, or else where --offset says.
  client::Offsets resumption(const std::string& group, const client::Partitions& assigned) {
    const client::Offsets commits = committed_offsets(cluster_, group, true);
    client::Offsets places;
    for (const TopicPartition& partition : assigned) {
      const Offset place =
          offset_in(commits, partition).value_or(offset_in(starts_, partition).value_or(Offset{}));
      places[partition] = place == client::kCommittedStart
                              ? locate(cluster_, {partition}, client::kStart).at(partition)
                              : place;
    }
    return places;
  }

  void read(const TopicPartition& partition, Offset from) {
    reader_.add(partition, from,
                range_.until ? offset_in(ends_, partition).value_or(from) : client::Reader::kEndless);
  }

  bool full() const { return limit_ > 0 && printer_.count() >= limit_; }
  bool range_is_read() const { return range_.until && !unassigned_ && reader_.done(); }
  bool finished() const { return full() || signals_->stopping() || range_is_read(); }

  void print_some() {
    for (const client::Chunk& chunk : reader_.poll(Steady::now() + kTick, signals_->descriptor())) {
      if (full()) break;
      const Offset next =
          chunk.each_record([&](const record::BatchHeader& batch, const record::Record& record) {
            if (full()) return false;
            printer_.add({chunk.partition, batch, record, chunk.fetched});
            return true;
          });
      printer_.flush();
      if (next > chunk.from) uncommitted_[chunk.partition] = next;
    }
    if (context_.invocation.out_is_file) {
      context_.progress([&] { return counted(static_cast<std::uint64_t>(printer_.count()), "record"); });
    }
  }

  // Those added since the last look, which is taken every few seconds.
  client::Partitions new_partitions() {
    client::Partitions added;
    if (Steady::now() < next_look_ || range_.until || args_.has("--partitions")) return added;
    next_look_ = Steady::now() + client::Cluster::kMetadataAge;
    try {
      cluster_.forget();
      added = cluster_.partitions_of(topics_);
    } catch (const client::Error&) {
      return added;  // The reader meets the same trouble, and knows how long to bear it.
    }
    std::erase_if(
        added, [&](const TopicPartition& partition) { return !starts_.emplace(partition, Offset{}).second; });
    return added;
  }

  Context& context_;
  const Arguments& args_;
  Range range_;
  std::int64_t limit_;
  IsolationLevel isolation_;
  RecordPrinter printer_;
  client::Cluster& cluster_;
  client::Reader reader_;
  std::optional<Signals> signals_;
  std::vector<std::string> topics_;
  client::Offsets starts_;
  client::Offsets ends_;
  client::Offsets uncommitted_;  // Never past what has been written out.
  bool unassigned_ = false;      // As in a paused group, which says nothing of what is left to read.
  client::Deadline next_look_ = Steady::now() + client::Cluster::kMetadataAge;
};

}  // namespace

Commands consume_commands() {
  return {
      {.name = "topic consume",
       .summary = "Print records",
       .details =
           R"(--offset is FROM, FROM:UNTIL or :UNTIL, and with an UNTIL the command stops just before it. Each is
start, end, an offset, +2 (after the start), -3 (before the end), -2h (ago), 2026-01-31,
2026-01-31T09:30:00Z, or @ and a Unix time. A group starts there only where it has no commit.

In --format: %k key, %v value, %t topic, %p partition, %o offset, %d timestamp, %h{%k=%v } headers,
%K %V %T %H their sizes, %i a count, and \n \t \xNN %%. Braces change a field: %v{hex}, %k{base64},
%V{big32}, %d{strftime[%F %T]}.)",
       .example = R"(daftar topic consume orders -o 2:5 -p 0
  daftar topic consume orders -o -2h:end --json
  daftar topic consume orders -g email -n 9 -f '%p/%o %k %v\n')",
       .options = {many(argument("TOPIC", "One or more")),
                   {"-o,--offset", "RANGE", "Where to start, and perhaps where to stop", "start"},
                   {"-n,--num", "N", "Stop after this many records; 0 never stops", "0"},
                   {"-f,--format", "FORMAT", "How to print a record", "json"},
                   {"-g,--group", "GROUP", "Read as a member of this group, and commit what is printed"},
                   kPartitionList,
                   kRegex,
                   {"--read-committed", "", "Leave out open and aborted transactions", "true"},
                   {"--read-uncommitted", "", "Print those too"},
                   {"--pretty-print", "", "Indent JSON, as is done unless --json is given"},
                   {"--meta-only", "", "In JSON, give a value's size in its place"}},
       .run = [](Context& context) { return Consumption{context}.run(); }}};
}

}  // namespace daftar::cli
