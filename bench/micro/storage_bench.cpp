#include <benchmark/benchmark.h>

#include <atomic>

#include "daftar/partition/producers.h"
#include "daftar/storage/index.h"
#include "daftar/storage/tail.h"

// What an append and a read cost in memory, apart from the disk.
namespace daftar::storage {
namespace {

void tail_append(benchmark::State& state) {
  const Bytes header(record::BatchHeader::kSize, 'h');
  const Bytes body(static_cast<std::size_t>(state.range(0)), 'b');
  std::atomic<std::size_t> memory = 0;
  Tail tail{0, memory};
  for ([[maybe_unused]] auto each : state) {
    tail.append(header, body);
    if (memory > 32 * kMiB) tail.forget_before(tail.end());
  }
  state.SetBytesProcessed(static_cast<std::int64_t>(tail.end()));
}
BENCHMARK(tail_append)->Arg(200)->Arg(16'000)->Arg(250'000);

void index_lookup(benchmark::State& state) {
  constexpr std::int64_t kRecordsBetween = 100;
  Index index;
  for (std::int64_t i = 0; i < state.range(0); ++i) {
    index.add({Offset{i * kRecordsBetween}, static_cast<std::uint64_t>(i) * kIndexInterval, i});
  }
  std::int64_t offset = 0;
  for ([[maybe_unused]] auto each : state) {
    offset = (offset + 7'919'993) % (state.range(0) * kRecordsBetween);
    benchmark::DoNotOptimize(index.before(Offset{offset}));
  }
}
BENCHMARK(index_lookup)->Arg(64)->Arg(65'536);

void sequence_check(benchmark::State& state) {
  partition::Producers producers;
  std::int64_t sent = 0;
  for ([[maybe_unused]] auto each : state) {
    const record::Batch batch{{.base_offset = Offset{sent},
                               .producer = ProducerId{sent % state.range(0)},
                               .producer_epoch = 0,
                               .base_sequence = static_cast<std::int32_t>(sent / state.range(0))}};
    if (!producers.check(batch.header, partition::Producers::FirstSequence::kAny))
      state.SkipWithError("refused");
    producers.observe(batch, 0);
    ++sent;
  }
}
BENCHMARK(sequence_check)->Arg(8)->Arg(10'000);

}  // namespace
}  // namespace daftar::storage
