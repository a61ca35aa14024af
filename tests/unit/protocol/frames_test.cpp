#include <gmock/gmock.h>

#include <boost/algorithm/hex.hpp>
#include <fstream>
#include <map>
#include <random>

#include "daftar/protocol/acls.h"
#include "daftar/protocol/alter_configs.h"
#include "daftar/protocol/api_versions.h"
#include "daftar/protocol/cluster_admin.h"
#include "daftar/protocol/codec.h"
#include "daftar/protocol/config_admin.h"
#include "daftar/protocol/consumer_group.h"
#include "daftar/protocol/controller_admin.h"
#include "daftar/protocol/fetch.h"
#include "daftar/protocol/group_admin.h"
#include "daftar/protocol/list_offsets.h"
#include "daftar/protocol/log_dirs.h"
#include "daftar/protocol/membership.h"
#include "daftar/protocol/metadata.h"
#include "daftar/protocol/offsets.h"
#include "daftar/protocol/produce.h"
#include "daftar/protocol/quotas.h"
#include "daftar/protocol/replica_admin.h"
#include "daftar/protocol/sasl.h"
#include "daftar/protocol/share_fetch.h"
#include "daftar/protocol/share_group.h"
#include "daftar/protocol/share_offsets.h"
#include "daftar/protocol/topic_admin.h"
#include "daftar/protocol/topic_partitions.h"
#include "daftar/protocol/transaction_admin.h"
#include "daftar/protocol/transactions.h"

// Every message at every version, against the bytes of other codecs in frames.txt.
namespace daftar::protocol {
namespace {

// Decodes a frame and encodes the result.
using Recode = Frame (*)(ByteReader, std::int16_t version);

template <class Request>
Frame recode_request(ByteReader in, std::int16_t version) {
  const RequestHeader header = read_request_header(in);
  return encode_request(decode_request<Request>(in, version), version, header.correlation_id,
                        header.client_id);
}

template <class Request>
Frame recode_response(ByteReader in, std::int16_t version) {
  const auto correlation_id = in.read<std::int32_t>();
  return encode_response<Request>(decode_response<Request>(in, version), version, correlation_id);
}

struct Sample {
  std::string name;  // As it begins a line of frames.txt.
  std::int16_t version;
  Recode recode;
  Bytes bytes;

  Bytes recoded(ByteView frame) const { return recode(ByteReader{frame}, version).flatten().substr(4); }
};

std::map<std::string, Bytes> read_frames() {
  std::map<std::string, Bytes> frames;
  std::ifstream file{DAFTAR_SOURCE_DIR "/tests/unit/protocol/frames.txt"};
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('#')) continue;
    const std::size_t last_space = line.rfind(' ');
    frames[line.substr(0, last_space)] = boost::algorithm::unhex(line.substr(last_space + 1));
  }
  return frames;
}

template <class... Requests>
std::vector<Sample> samples_of() {
  std::map<std::string, Bytes> frames = read_frames();
  std::vector<Sample> samples;
  const auto add = [&](const ApiSpec& api, const char* direction, Recode recode) {
    for (std::int16_t version = api.versions.min; version <= api.versions.max; ++version) {
      const std::string name = std::string{api.name} + direction + std::to_string(version);
      samples.push_back({name, version, recode, frames[name]});
      EXPECT_NE(samples.back().bytes, "") << "frames.txt lacks " << name;
    }
  };
  (add(Requests::kSpec, " request ", recode_request<Requests>), ...);
  (add(Requests::kSpec, " response ", recode_response<Requests>), ...);
  EXPECT_EQ(samples.size(), frames.size()) << "frames.txt has versions that are not declared";
  return samples;
}

std::vector<Sample> samples() {
  return samples_of<
      ApiVersionsRequest, MetadataRequest, ProduceRequest, InitProducerIdRequest, FetchRequest,
      ListOffsetsRequest, OffsetForLeaderEpochRequest, CreateTopicsRequest, DeleteTopicsRequest,
      CreatePartitionsRequest, DeleteRecordsRequest, DescribeConfigsRequest, DescribeClusterRequest,
      FindCoordinatorRequest, JoinGroupRequest, SyncGroupRequest, HeartbeatRequest, LeaveGroupRequest,
      OffsetCommitRequest, OffsetFetchRequest, OffsetDeleteRequest, ListGroupsRequest, DescribeGroupsRequest,
      DeleteGroupsRequest, AddPartitionsToTxnRequest, AddOffsetsToTxnRequest, EndTxnRequest,
      TxnOffsetCommitRequest, WriteTxnMarkersRequest, DescribeProducersRequest, DescribeTransactionsRequest,
      ListTransactionsRequest, ConsumerGroupHeartbeatRequest, ConsumerGroupDescribeRequest,
      AlterConfigsRequest, IncrementalAlterConfigsRequest, ListConfigResourcesRequest,
      DescribeTopicPartitionsRequest, DescribeLogDirsRequest, AlterReplicaLogDirsRequest, ElectLeadersRequest,
      AlterPartitionReassignmentsRequest, ListPartitionReassignmentsRequest, DescribeQuorumRequest,
      UpdateFeaturesRequest, UnregisterBrokerRequest, SaslHandshakeRequest, SaslAuthenticateRequest,
      DescribeAclsRequest, CreateAclsRequest, DeleteAclsRequest, DescribeClientQuotasRequest,
      AlterClientQuotasRequest, DescribeUserScramCredentialsRequest, AlterUserScramCredentialsRequest,
      ShareGroupHeartbeatRequest, ShareGroupDescribeRequest, ShareFetchRequest, ShareAcknowledgeRequest,
      DescribeShareGroupOffsetsRequest, AlterShareGroupOffsetsRequest, DeleteShareGroupOffsetsRequest>();
}

TEST(Frames, ComeBackByteForByte) {
  for (const Sample& sample : samples()) {
    EXPECT_EQ(boost::algorithm::hex(sample.recoded(sample.bytes)), boost::algorithm::hex(sample.bytes))
        << sample.name;
  }
}

TEST(Frames, AreRefusedWhereverTheyAreCut) {
  for (const Sample& sample : samples()) {
    for (std::size_t size = 0; size < sample.bytes.size(); ++size) {
      EXPECT_THROW(sample.recoded(sample.bytes.substr(0, size)), Malformed) << sample.name << " at " << size;
    }
  }
}

TEST(Frames, MayHaveTrailingBytes) {
  for (const Sample& sample : samples()) {
    EXPECT_EQ(sample.recoded(sample.bytes + "trailing"), sample.bytes) << sample.name;
  }
}

TEST(Frames, WhenDamagedAreRefusedOrReadAsSomeValidMessage) {
  constexpr unsigned kSeed = 1;
  constexpr std::array kLikelyLengths{'\0', '\1', '\x7f', '\x80', '\xff'};
  std::mt19937 random{kSeed};
  int refused = 0;
  int accepted = 0;
  for (const Sample& sample : samples()) {
    for (int attempt = 0; attempt < 100; ++attempt) {
      Bytes damaged = sample.bytes;
      for (auto blows = 1 + random() % 4; blows > 0; --blows) {
        const char byte = random() % 2 == 0 ? kLikelyLengths[random() % kLikelyLengths.size()]
                                            : static_cast<char>(random());
        damaged[random() % damaged.size()] = byte;
      }
      Bytes valid;
      try {
        valid = sample.recoded(damaged);
      } catch (const Malformed&) {
        ++refused;
        continue;
      }
      ++accepted;
      ASSERT_EQ(sample.recoded(valid), valid) << sample.name << ", seed " << kSeed;
    }
  }
  EXPECT_GT(refused, 1000);
  EXPECT_GT(accepted, 1000);
}

}  // namespace
}  // namespace daftar::protocol
