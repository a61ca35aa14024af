#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <random>
#include <vector>

#include "daftar/record/builder.h"
#include "daftar/record/check.h"

namespace daftar::record {
namespace {

constexpr Timestamp kNow = 1'800'000'000'000;

struct Shape {
  Codec codec = Codec::kNone;
  std::int64_t records = 0;
  std::size_t value_bytes = 0;
  ByteView headers;
};

constexpr ByteView kTraceHeader = "\x02\x0atrace\x20ghijklmnopqrstuv";

Bytes json_like(std::mt19937& random, std::size_t size) {
  Bytes text;
  while (text.size() < size) {
    const auto order = random();
    text += fmt::format(R"({{"order":{},"status":"paid","amount":{}}},)", order % 1'000'000, order / 500'000);
  }
  text.resize(size);
  return text;
}

// Several, so that the branch predictor cannot learn one by heart.
std::vector<Bytes> batches_of(const Shape& shape) {
  std::mt19937 random{1};
  std::vector<Bytes> batches(16);
  for (Bytes& batch : batches) {
    BatchBuilder builder{{.attributes = raw(shape.codec)}};
    for (std::int64_t i = 0; i < shape.records; ++i) {
      const Bytes key = fmt::format("customer-{}", random() % 10'000);
      builder.add(kNow + i / 8, key, json_like(random, shape.value_bytes), shape.headers);
    }
    batch = builder.finish();
  }
  return batches;
}

// Reports records, and bytes of values, a second.
void over_batches(benchmark::State& state, const Shape& shape, const auto& work) {
  const std::vector<Bytes> batches = batches_of(shape);
  std::size_t turn = 0;
  for ([[maybe_unused]] auto step : state) work(batches[turn++ % batches.size()]);
  state.SetItemsProcessed(state.iterations() * shape.records);
  state.SetBytesProcessed(state.items_processed() * static_cast<std::int64_t>(shape.value_bytes));
}

void check(benchmark::State& state, const Shape& shape) {
  const ProduceRules rules{.now = kNow, .after_max_ms = 3'600'000};
  std::vector<RecordFault> faults;
  over_batches(state, shape, [&](ByteView batch) {
    const auto checked = check_produced(batch, rules, faults);
    if (!checked) state.SkipWithError(checked.error().message.c_str());
  });
}
BENCHMARK_CAPTURE(check, bulk, {Codec::kNone, 250, 1000});
BENCHMARK_CAPTURE(check, mid, {Codec::kNone, 120, 120});
BENCHMARK_CAPTURE(check, mid_with_headers, {Codec::kNone, 120, 120, kTraceHeader});
BENCHMARK_CAPTURE(check, wide, {Codec::kNone, 2, 300});
BENCHMARK_CAPTURE(check, single, {Codec::kNone, 1, 200});
BENCHMARK_CAPTURE(check, gzip, {Codec::kGzip, 500, 200});
BENCHMARK_CAPTURE(check, snappy, {Codec::kSnappy, 500, 200});
BENCHMARK_CAPTURE(check, lz4, {Codec::kLz4, 500, 200});
BENCHMARK_CAPTURE(check, zstd, {Codec::kZstd, 500, 200});

void read_records(benchmark::State& state, const Shape& shape) {
  over_batches(state, shape, [](ByteView batch) {
    RecordReader reader{Batch::view(batch)};
    while (auto record = reader.next()) benchmark::DoNotOptimize(record);
  });
}
BENCHMARK_CAPTURE(read_records, mid, {Codec::kNone, 120, 120});
BENCHMARK_CAPTURE(read_records, lz4, {Codec::kLz4, 500, 200});

void build(benchmark::State& state, const Shape& shape) {
  std::mt19937 random{1};
  const Bytes value = json_like(random, shape.value_bytes);
  for ([[maybe_unused]] auto step : state) {
    BatchBuilder builder{{.attributes = raw(shape.codec)}};
    for (std::int64_t i = 0; i < shape.records; ++i) builder.add(kNow, "group-17/orders/11", value);
    benchmark::DoNotOptimize(builder.finish());
  }
  state.SetItemsProcessed(state.iterations() * shape.records);
}
BENCHMARK_CAPTURE(build, commit, {Codec::kNone, 3, 24});
BENCHMARK_CAPTURE(build, mid, {Codec::kNone, 120, 120});

}  // namespace
}  // namespace daftar::record
