#include "daftar/protocol/codec.h"

#include <gmock/gmock.h>

#include <boost/algorithm/hex.hpp>

#include "daftar/protocol/api_versions.h"
#include "daftar/protocol/consumer_group.h"
#include "daftar/protocol/fetch.h"
#include "daftar/protocol/group_admin.h"
#include "daftar/protocol/membership.h"
#include "daftar/protocol/metadata.h"
#include "daftar/protocol/offsets.h"
#include "daftar/protocol/produce.h"

namespace daftar::protocol {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Bytes hex(std::string digits) {
  std::erase(digits, ' ');
  return boost::algorithm::unhex(digits);
}

Bytes varint(std::size_t value) {
  Bytes bytes;
  ByteWriter{bytes}.unsigned_varint(value);
  return bytes;
}

// `body` starts after the client id.
template <class Request>
Request decode(ByteView body, std::int16_t version) {
  ByteReader in{body};
  return decode_request<Request>(in, version);
}

template <class Request>
typename Request::Response as_received(const typename Request::Response& response, std::int16_t version) {
  const Bytes frame = encode_response<Request>(response, version, 0).flatten();
  ByteReader in{ByteView{frame}.substr(8)};
  return decode_response<Request>(in, version);
}

auto is_malformed(const char* why) { return ThrowsMessage<Malformed>(HasSubstr(why)); }

TEST(Codec, ReadsAHeaderUpToItsTags) {
  const Bytes frame = hex("000c 0004 00000007 0002 6869 00");
  ByteReader in{frame};
  const RequestHeader header = read_request_header(in);
  EXPECT_EQ(header.key, ApiKey::kHeartbeat);
  EXPECT_EQ(header.version, 4);
  EXPECT_EQ(header.correlation_id, 7);
  EXPECT_EQ(header.client_id, "hi");
  EXPECT_EQ(in.rest().size(), 1);

  const Bytes anonymous = hex("000c 0004 00000007 ffff");
  in = ByteReader{anonymous};
  EXPECT_EQ(read_request_header(in).client_id, "");
}

TEST(Codec, AResponseHeaderHasTagsExceptInApiVersions) {
  EXPECT_EQ(encode_response<HeartbeatRequest>({.error = ErrorCode::kRebalanceInProgress}, 4, 7).flatten(),
            hex("0000000c 00000007 00 00000000 001b 00"));
  EXPECT_EQ(encode_response<ApiVersionsRequest>({.api_keys = {{ApiKey::kFetch, 4, 18}}}, 3, 7).flatten(),
            hex("00000013 00000007 0000 02 0001 0004 0012 00 00000000 00"));
}

TEST(Codec, FieldsThatAVersionLacksKeepKafkasDefaults) {
  const auto fetch = decode<FetchRequest>(hex("ffffffff 000001f4 00000001 00100000 01 00000001 0001 74 "
                                              "00000001 00000002 0000000000000028 00001000"),
                                          4);
  EXPECT_EQ(fetch.max_wait_ms, 500);
  EXPECT_EQ(fetch.isolation_level, IsolationLevel::kReadCommitted);
  EXPECT_EQ(fetch.session_epoch, -1);
  EXPECT_EQ(fetch.topics.at(0).partitions.at(0).fetch_offset, Offset{40});
  EXPECT_EQ(fetch.topics.at(0).partitions.at(0).current_leader_epoch, kNoLeaderEpoch);
  EXPECT_TRUE(decode<MetadataRequest>(hex("00000000"), 3).allow_auto_topic_creation);
}

TEST(Codec, SkipsUnknownTagsInTheHeaderAndTheBody) {
  const auto request =
      decode<MetadataRequest>(hex("01 09 02 abcd  02 0274 02 05 00 06 01 ff  00 01 00 00"), 9);
  EXPECT_EQ(request.topics.value().at(0).name, "t");
  EXPECT_FALSE(request.allow_auto_topic_creation);
  EXPECT_TRUE(request.include_cluster_authorized_operations);
}

TEST(Codec, ATaggedFieldCannotReadPastItsSize) {
  const Bytes body = hex("0000 01 00000000  01 01 04 0000000000000005");
  ByteReader in{body};
  EXPECT_THROW(decode_response<ApiVersionsRequest>(in, 3), Malformed);
}

TEST(Codec, NullIsReadOnlyInVersionsThatAllowIt) {
  EXPECT_EQ(decode<MetadataRequest>(hex("ffffffff"), 1).topics, std::nullopt);
  EXPECT_THAT([] { decode<MetadataRequest>(hex("ffffffff"), 0); }, is_malformed("cannot be null"));
  EXPECT_THAT([] { decode<HeartbeatRequest>(hex("ffff 00000001 0000"), 0); }, is_malformed("cannot be null"));
}

TEST(Codec, NullIsSentEmptyInVersionsThatForbidIt) {
  EXPECT_EQ(as_received<JoinGroupRequest>({}, 6).protocol_name, "");
  EXPECT_EQ(as_received<JoinGroupRequest>({}, 7).protocol_name, std::nullopt);
}

TEST(Codec, ANullStructIsOneByteAndNotAnEmptyStruct) {
  using Request = ConsumerGroupHeartbeatRequest;
  const Request::Response unchanged;
  const Request::Response emptied{.assignment = Request::Response::Assignment{}};
  EXPECT_TRUE(encode_response<Request>(unchanged, 1, 7).flatten().ends_with(hex("ff 00")));
  EXPECT_TRUE(encode_response<Request>(emptied, 1, 7).flatten().ends_with(hex("01 01 00 00")));
  EXPECT_FALSE(as_received<Request>(unchanged, 1).assignment);
  EXPECT_TRUE(as_received<Request>(emptied, 1).assignment);
}

TEST(Codec, ProducedRecordsAreViewsIntoTheFrame) {
  const Bytes body =
      hex("ffff ffff 000005dc 00000001 0001 74 00000002 00000000 ffffffff 00000001 00000003 616263");
  const auto partitions = decode<ProduceRequest>(body, 7).topic_data.at(0).partition_data;
  EXPECT_FALSE(partitions.at(0).records);
  EXPECT_EQ(partitions.at(1).records.value().bytes, "abc");
  EXPECT_EQ(partitions.at(1).records.value().bytes.data(), &body[body.size() - 3]);
}

TEST(Codec, OnlyLargeOwnedRecordsAreSpliced) {
  const Buffer buffer{kBlockSize};
  std::fill_n(buffer.data(), kBlockSize, 'r');
  const ByteView large{buffer.data(), kBlockSize};
  const FetchResponse response{.responses = {{.partitions = {{.records = {buffer, large.substr(0, 100)}},
                                                             {.records = {buffer, large}},
                                                             {.records = {.bytes = large}}}}}};
  const Frame frame = encode_response<FetchRequest>(response, 18, 0);
  ASSERT_EQ(frame.splices.size(), 1);
  EXPECT_EQ(frame.splices[0].slice.bytes.data(), buffer.data());

  const Bytes whole = frame.flatten();
  ByteReader in{whole};
  EXPECT_EQ(in.read<std::uint32_t>(), whole.size() - 4);
  in.take(4);
  EXPECT_EQ(decode_response<FetchRequest>(in, 18).responses.at(0).partitions.at(1).records.bytes, large);
}

TEST(Codec, FetchedRecordsAreEmptyAndNeverNull) {
  const FetchResponse response{.responses = {{.partitions = {{.error = ErrorCode::kOffsetOutOfRange}}}}};
  EXPECT_TRUE(encode_response<FetchRequest>(response, 11, 0).flatten().ends_with(hex("ffffffff 00000000")));
}

TEST(Codec, AFlexibleStringMustFitAClassicOne) {
  const auto delete_group = [](std::size_t size) {
    return decode<DeleteGroupsRequest>(hex("00 02") + varint(size + 1) + Bytes(size, 'g') + hex("00"), 2);
  };
  EXPECT_EQ(delete_group(kMaxStringSize).groups_names.at(0).size(), kMaxStringSize);
  EXPECT_THAT([&] { delete_group(kMaxStringSize + 1); }, is_malformed("32768 bytes is over the limit"));
}

TEST(Codec, AnOverlongMessageIsCutBetweenCharacters) {
  std::string message;
  while (message.size() < 70'000) message += "é";
  for (const std::int16_t version : {std::int16_t{2}, std::int16_t{3}}) {
    const auto received =
        as_received<FindCoordinatorRequest>({.error_message = message, .port = 9092}, version);
    EXPECT_TRUE(received.error_message == message.substr(0, kMaxStringSize - 1));
    EXPECT_EQ(received.port, 9092);
  }
}

TEST(Codec, RefusesAnArrayLongerThanTheBytesLeft) {
  EXPECT_THAT([] { decode<MetadataRequest>(hex("7fffffff 0000"), 1); }, is_malformed("2147483647 elements"));
  EXPECT_THAT([] { decode<MetadataRequest>(hex("00 ffffffffffffffffff01"), 9); }, is_malformed("elements"));
}

TEST(Codec, CapsTheElementsOfAllArraysTogether) {
  const auto ask_about = [](std::size_t first, std::size_t second) {
    const OffsetFetchRequest request{.topics = {{{.partition_indexes = std::vector<std::int32_t>(first)},
                                                 {.partition_indexes = std::vector<std::int32_t>(second)}}}};
    return decode<OffsetFetchRequest>(encode_request(request, 1, 0, "").flatten().substr(14), 1);
  };
  constexpr std::size_t kHalf = kMaxElements / 2;
  EXPECT_EQ(ask_about(kHalf, kHalf - 2).topics.value().size(), 2);
  EXPECT_THAT([&] { ask_about(kHalf, kHalf - 1); }, is_malformed("more than 1000000 elements"));
}

TEST(Codec, RefusesToEncodeWhatNoFrameCanAnnounce) {
  const Buffer buffer{kMiB};
  FetchResponse response{.responses = {{}}};
  response.responses[0].partitions.resize(2 * kKiB, {.records = {buffer, {buffer.data(), kMiB}}});
  EXPECT_THROW(encode_response<FetchRequest>(response, 18, 0), std::length_error);
}

}  // namespace
}  // namespace daftar::protocol
