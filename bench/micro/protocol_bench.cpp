#include <benchmark/benchmark.h>

#include "daftar/protocol/codec.h"
#include "daftar/protocol/fetch.h"
#include "daftar/protocol/offsets.h"
#include "daftar/protocol/produce.h"

// What the broker spends on the codec for one request. The argument is the number of partitions in it.
namespace daftar::protocol {
namespace {

std::size_t partitions(const benchmark::State& state) { return static_cast<std::size_t>(state.range(0)); }

template <class Request>
void time_decoding(benchmark::State& state, const Request& request) {
  const Bytes frame = encode_request(request, Request::kSpec.versions.max, 1, "bench").flatten();
  for ([[maybe_unused]] auto iteration : state) {
    ByteReader in{ByteView{frame}.substr(sizeof(std::int32_t))};
    const RequestHeader header = read_request_header(in);
    benchmark::DoNotOptimize(decode_request<Request>(in, header.version));
  }
}

template <class Request>
void time_encoding(benchmark::State& state, const typename Request::Response& response) {
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(encode_response<Request>(response, Request::kSpec.versions.max, 1));
  }
}

void DecodeProduceRequest(benchmark::State& state) {
  const Bytes batch(700, 'r');
  ProduceRequest request{.topic_data = {{}}};
  request.topic_data[0].partition_data.assign(partitions(state), {.records = Slice{.bytes = batch}});
  time_decoding(state, request);
}
BENCHMARK(DecodeProduceRequest)->Arg(1)->Arg(50);

void EncodeProduceResponse(benchmark::State& state) {
  ProduceResponse response{.responses = {{}}};
  response.responses[0].partition_responses.resize(partitions(state));
  time_encoding<ProduceRequest>(state, response);
}
BENCHMARK(EncodeProduceResponse)->Arg(1)->Arg(50);

void DecodeFetchRequest(benchmark::State& state) {
  FetchRequest request{.topics = {{}}};
  request.topics[0].partitions.resize(partitions(state));
  time_decoding(state, request);
}
BENCHMARK(DecodeFetchRequest)->Arg(1)->Arg(1000);

void EncodeFetchResponse(benchmark::State& state) {
  const Buffer records{kMiB};
  FetchResponse response{.responses = {{}}};
  response.responses[0].partitions.assign(partitions(state), {.records = {records, {records.data(), kMiB}}});
  time_encoding<FetchRequest>(state, response);
}
BENCHMARK(EncodeFetchResponse)->Arg(1)->Arg(12);

void DecodeOffsetCommitRequest(benchmark::State& state) {
  OffsetCommitRequest request{.group_id = "invoice-mailer", .topics = {{}}};
  request.topics[0].partitions.assign(partitions(state), {.committed_metadata = ""});
  time_decoding(state, request);
}
BENCHMARK(DecodeOffsetCommitRequest)->Arg(3);

}  // namespace
}  // namespace daftar::protocol
