#pragma once

#include <functional>
#include <optional>

#include "../admin_handlers.h"
#include "../group_handlers.h"
#include "../record_handlers.h"
#include "../security_handlers.h"
#include "../share_handlers.h"
#include "../transaction_handlers.h"

// Who may ask for what. While access control is on, `dispatch` puts each request to its overload of
// `authorize` before anything else, and does not compile for a request that has none. docs/security.md lists
// the rights.
//
// A rule takes what is forbidden out of the request, so that the handler never sees it and cannot tell
// whether it exists, and then has the last word on the reply.
namespace daftar::broker {

template <class Request>
struct Verdict {
  using Response = typename Request::Response;

  // The whole reply: the handler is not called.
  std::optional<Response> refusal;
  // Adds the refusals of what was taken out, and hides what the caller may not see. If the handler answers
  // later, this may run on any thread, and so must own all that it uses.
  std::function<void(Response&)> amend;
};

// The same verdict, with more to do to the reply.
template <class Request, class Amend>
Verdict<Request> and_then(Verdict<Request> verdict, Amend amend) {
  verdict.amend = [first = std::move(verdict.amend),
                   amend = std::move(amend)](typename Request::Response& response) {
    if (first) first(response);
    amend(response);
  };
  return verdict;
}

// These need no right, since a client sends them before it has any.
inline Verdict<protocol::ApiVersionsRequest> authorize(Call&, protocol::ApiVersionsRequest&) { return {}; }
inline Verdict<protocol::SaslHandshakeRequest> authorize(Call&, protocol::SaslHandshakeRequest&) {
  return {};
}
inline Verdict<protocol::SaslAuthenticateRequest> authorize(Call&, protocol::SaslAuthenticateRequest&) {
  return {};
}

// Its handler asks about each topic as it fills the page, since the cursor names the next one.
inline Verdict<protocol::DescribeTopicPartitionsRequest> authorize(
    Call&, protocol::DescribeTopicPartitionsRequest&) {
  return {};
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type.
#define DAFTAR_RULE(Request) Verdict<protocol::Request> authorize(Call& call, protocol::Request& request)

// records.cpp
DAFTAR_RULE(ProduceRequest);
DAFTAR_RULE(FetchRequest);
DAFTAR_RULE(ListOffsetsRequest);
DAFTAR_RULE(OffsetForLeaderEpochRequest);
DAFTAR_RULE(DeleteRecordsRequest);
DAFTAR_RULE(DescribeProducersRequest);

// topics.cpp
DAFTAR_RULE(MetadataRequest);
DAFTAR_RULE(CreateTopicsRequest);
DAFTAR_RULE(DeleteTopicsRequest);
DAFTAR_RULE(CreatePartitionsRequest);

// configs.cpp
DAFTAR_RULE(DescribeConfigsRequest);
DAFTAR_RULE(AlterConfigsRequest);
DAFTAR_RULE(IncrementalAlterConfigsRequest);

// groups.cpp
DAFTAR_RULE(FindCoordinatorRequest);
DAFTAR_RULE(JoinGroupRequest);
DAFTAR_RULE(SyncGroupRequest);
DAFTAR_RULE(HeartbeatRequest);
DAFTAR_RULE(LeaveGroupRequest);
DAFTAR_RULE(ConsumerGroupHeartbeatRequest);
DAFTAR_RULE(ShareGroupHeartbeatRequest);
DAFTAR_RULE(ListGroupsRequest);
DAFTAR_RULE(DescribeGroupsRequest);
DAFTAR_RULE(ConsumerGroupDescribeRequest);
DAFTAR_RULE(ShareGroupDescribeRequest);
DAFTAR_RULE(DeleteGroupsRequest);

// offsets.cpp
DAFTAR_RULE(OffsetCommitRequest);
DAFTAR_RULE(TxnOffsetCommitRequest);
DAFTAR_RULE(OffsetFetchRequest);
DAFTAR_RULE(OffsetDeleteRequest);

// shares.cpp
DAFTAR_RULE(ShareFetchRequest);
DAFTAR_RULE(ShareAcknowledgeRequest);
DAFTAR_RULE(DescribeShareGroupOffsetsRequest);
DAFTAR_RULE(AlterShareGroupOffsetsRequest);
DAFTAR_RULE(DeleteShareGroupOffsetsRequest);

// transactions.cpp
DAFTAR_RULE(InitProducerIdRequest);
DAFTAR_RULE(AddPartitionsToTxnRequest);
DAFTAR_RULE(AddOffsetsToTxnRequest);
DAFTAR_RULE(EndTxnRequest);
DAFTAR_RULE(WriteTxnMarkersRequest);
DAFTAR_RULE(DescribeTransactionsRequest);
DAFTAR_RULE(ListTransactionsRequest);

// cluster.cpp
DAFTAR_RULE(DescribeClusterRequest);
DAFTAR_RULE(ListConfigResourcesRequest);
DAFTAR_RULE(DescribeLogDirsRequest);
DAFTAR_RULE(AlterReplicaLogDirsRequest);
DAFTAR_RULE(ElectLeadersRequest);
DAFTAR_RULE(AlterPartitionReassignmentsRequest);
DAFTAR_RULE(ListPartitionReassignmentsRequest);
DAFTAR_RULE(DescribeQuorumRequest);
DAFTAR_RULE(UpdateFeaturesRequest);
DAFTAR_RULE(UnregisterBrokerRequest);
DAFTAR_RULE(DescribeAclsRequest);
DAFTAR_RULE(CreateAclsRequest);
DAFTAR_RULE(DeleteAclsRequest);
DAFTAR_RULE(DescribeClientQuotasRequest);
DAFTAR_RULE(AlterClientQuotasRequest);
DAFTAR_RULE(DescribeUserScramCredentialsRequest);
DAFTAR_RULE(AlterUserScramCredentialsRequest);

#undef DAFTAR_RULE

}  // namespace daftar::broker
