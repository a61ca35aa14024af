#include <algorithm>
#include <cmath>
#include <random>

#include "commands.h"
#include "daftar/client/events.h"
#include "daftar/client/producer.h"
#include "daftar/client/reader.h"
#include "daftar/config/text.h"
#include "daftar/config/units.h"
#include "selection.h"
#include "signals.h"

// Times the client that `topic produce` and `topic consume` use, in a topic that is made for it.
namespace daftar::cli {
namespace {

using client::Steady;
using Seconds = std::chrono::duration<double>;

constexpr Millis kBenchPollWait{200};

double rounded(double number) { return std::round(number * 1000) / 1000; }

// Few enough to be quick to make, and enough that a batch does not repeat itself.
std::vector<client::Event> sample_events(const Arguments& args) {
  constexpr std::size_t kSampleBytes = 4 * kMiB;
  const std::int64_t size = config::parse_quantity(args.text("--size"), {config::Measure::kSize}).value_or(0);
  if (std::cmp_less(size, client::Events::kSmallest) || std::cmp_greater(size, kSampleBytes)) {
    args.reject("--size", fmt::format("{} is not a size from {} to 4MiB", config::quote(args.text("--size")),
                                      client::Events::kSmallest));
  }
  client::Events events{0};
  std::vector<client::Event> sample(kSampleBytes / static_cast<std::size_t>(size));
  for (client::Event& event : sample) event = events.next(static_cast<std::size_t>(size));
  return sample;
}

class Bench {
 public:
  explicit Bench(Context& context)
      : context_(context),
        cluster_(context.cluster()),
        records_(static_cast<std::uint64_t>(context.args.number("--num", 1, INT32_MAX))),
        events_(sample_events(context.args)),
        producer_(cluster_, {chosen_codec(context.args)}),
        reader_(cluster_, protocol::IsolationLevel::kReadUncommitted) {
    const auto partitions = static_cast<std::int32_t>(context.args.number("--partitions", 1, INT32_MAX));
    create_topic(cluster_, {.name = topic_,
                            .partitions = partitions,
                            .configs = chosen_configs(context.args, "--topic-config")});
  }
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;
  ~Bench() {
    try {
      delete_topic(cluster_, topic_);
    } catch (const client::Error& error) {
      context_.note(fmt::format("Topic {} is left behind: {}", topic_, error.what()));
    }
  }

  Facts produce() {
    producer_.prepare(topic_);
    const auto began = Steady::now();
    while (producer_.added() < records_) {
      const Timestamp now = wall_time();
      for (std::size_t i = 0; i < events_.size() && producer_.added() < records_; ++i) add(now);
      check_in("written", producer_.acknowledged());
    }
    producer_.flush();
    return throughput(Steady::now() - began);
  }

  Facts consume() {
    produce();
    const client::Offsets ends = locate(cluster_, cluster_.partitions_of(topic_), client::kEnd);
    const auto began = Steady::now();
    for (const auto& [partition, end] : ends) reader_.add(partition, Offset{}, end);
    while (!reader_.done()) read_some();
    if (read_ != records_)
      throw Failure(fmt::format("{} were written, and {} read", counted(records_, "record"), read_));
    return throughput(Steady::now() - began);
  }

  Facts latency() {
    for (const client::TopicPartition& partition : cluster_.partitions_of(topic_))
      reader_.add(partition, Offset{});
    std::vector<double> to_ack;
    std::vector<double> to_consumer;
    // The first is not counted, as it opens the connections.
    while (producer_.added() <= records_) {
      const auto began = Steady::now();
      add(wall_time());
      producer_.flush();
      const Seconds acknowledged = Steady::now() - began;
      while (read_ < producer_.added()) read_some();
      if (producer_.added() == 1) continue;
      to_ack.push_back(acknowledged.count());
      to_consumer.push_back(Seconds{Steady::now() - began}.count());
    }
    std::ranges::sort(to_ack);
    std::ranges::sort(to_consumer);
    const auto millis = [](const std::vector<double>& sorted, std::size_t percent) {
      return rounded(1000 * sorted[(sorted.size() * percent - 1) / 100]);
    };
    return {{"RECORDS", records_},
            {"ACK-P50-MS", millis(to_ack, 50)},
            {"ACK-P99-MS", millis(to_ack, 99)},
            {"ACK-MAX-MS", millis(to_ack, 100)},
            {"DELIVERY-P50-MS", millis(to_consumer, 50)},
            {"DELIVERY-P99-MS", millis(to_consumer, 99)},
            {"DELIVERY-MAX-MS", millis(to_consumer, 100)}};
  }

 private:
  void add(Timestamp now) {
    const client::Event& event = events_[producer_.added() % events_.size()];
    producer_.add({.topic = topic_, .timestamp = now, .key = event.key, .value = event.value});
  }

  void read_some() {
    for (const client::Chunk& chunk : reader_.poll(Steady::now() + kBenchPollWait)) {
      chunk.each_record([&](const record::BatchHeader& /*batch*/, const record::Record& /*record*/) {
        return ++read_ > 0;
      });
    }
    check_in("read", read_);
  }

  void check_in(std::string_view what, std::uint64_t done) {
    if (signals_.stopping()) throw Failure("interrupted");
    context_.progress([&] { return fmt::format("{} of {} {}", done, records_, what); });
  }

  Facts throughput(Seconds taken) const {
    const double rate = static_cast<double>(records_) / taken.count();
    const auto size = static_cast<double>(events_[0].key.size() + events_[0].value.size());
    return {{"RECORDS", records_},
            {"SECONDS", rounded(taken.count())},
            {"RECORDS-PER-SECOND", std::llround(rate)},
            {"MB-PER-SECOND", rounded(rate * size / 1e6)}};
  }

  Context& context_;
  client::Cluster& cluster_;
  std::uint64_t records_;
  std::vector<client::Event> events_;
  client::Producer producer_;
  client::Reader reader_;
  std::string topic_ = fmt::format("daftar-bench-{:08x}", std::random_device{}());
  Signals signals_;
  std::uint64_t read_ = 0;
};

template <Facts (Bench::*measure)()>
int run_bench(Context& context) {
  Bench bench{context};
  context.print((bench.*measure)());
  return EXIT_SUCCESS;
}

std::vector<Option> bench_options(std::string_view records, std::string_view partitions) {
  return {{"-n,--num", "N", "How many records", records},
          {"-s,--size", "SIZE", "Of a record's key and value together", "200"},
          {"-p,--partitions", "N", "Of the topic", partitions},
          many({"-c,--topic-config", "KEY=VALUE", "A config of the topic"}),
          kCompression};
}

}  // namespace

Commands bench_commands() {
  constexpr std::string_view kDetails =
      "It makes a topic named daftar-bench-*, and deletes it afterwards. Records are keyed JSON, and\nthe "
      "one producer is idempotent, with acks=all.";
  return {
      {.name = "bench", .summary = "Measure a broker from here", .example = "daftar bench produce"},
      {.name = "bench produce",
       .summary = "Time writing records",
       .details = kDetails,
       .example = "daftar bench produce -n 5000000 --size 1KiB -z lz4",
       .options = bench_options("1000000", "12"),
       .run = run_bench<&Bench::produce>},
      {.name = "bench consume",
       .summary = "Write records, and time reading them",
       .details = kDetails,
       .example = "daftar bench consume --json",
       .options = bench_options("1000000", "12"),
       .run = run_bench<&Bench::consume>},
      {.name = "bench latency",
       .summary = "Time single records, until they are acknowledged and until a waiting consumer has them",
       .details = kDetails,
       .example = "daftar bench latency -c daftar.durability=os",
       .options = bench_options("1000", "1"),
       .run = run_bench<&Bench::latency>}};
}

}  // namespace daftar::cli
