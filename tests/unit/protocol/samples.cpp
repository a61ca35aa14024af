#include "samples.h"

#include <boost/algorithm/hex.hpp>
#include <fstream>
#include <map>
#include <stdexcept>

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

namespace daftar::protocol {
namespace {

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
      if (samples.back().bytes.empty()) throw std::runtime_error("frames.txt lacks " + name);
    }
  };
  (add(Requests::kSpec, " request ", recode_request<Requests>), ...);
  (add(Requests::kSpec, " response ", recode_response<Requests>), ...);
  if (samples.size() != frames.size())
    throw std::runtime_error("frames.txt has versions that are not declared");
  return samples;
}

}  // namespace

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

}  // namespace daftar::protocol
