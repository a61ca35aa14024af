#include "verdicts.h"

namespace daftar::broker {

using namespace access;
using namespace protocol;

namespace {

template <class Request>
Verdict<Request> needing(Call& call, acl::Operation operation, const Request& request) {
  if (call.access().grants(operation, acl::kCluster)) return {};
  if constexpr (requires { refuse_all(request, Refusal{}); }) {
    return {refuse_all(request, {kClusterDenied, denial_text(kClusterDenied)})};
  } else {
    return {denied(typename Request::Response{}, kClusterDenied)};
  }
}

}  // namespace

Verdict<DescribeClusterRequest> authorize(Call& call, DescribeClusterRequest&) {
  return {.amend = [&call](DescribeClusterResponse& response) {
    narrow(call, response.cluster_authorized_operations, acl::kCluster);
  }};
}

Verdict<AlterReplicaLogDirsRequest> authorize(Call& call, AlterReplicaLogDirsRequest& request) {
  if (call.access().grants(kAlter, acl::kCluster)) return {};
  AlterReplicaLogDirsResponse refusal;
  for (const auto& directory : request.dirs) {
    for (const auto& [name, partitions] : directory.topics) {
      refusal.results.push_back({name});
      deny_each(partitions, refusal.results.back().partitions, kClusterDenied);
    }
  }
  return {std::move(refusal)};
}

Verdict<ElectLeadersRequest> authorize(Call& call, ElectLeadersRequest& request) {
  Verdict<ElectLeadersRequest> verdict = needing(call, kAlter, request);
  if (!verdict.refusal || !request.topic_partitions) return verdict;
  auto& topics = verdict.refusal->replica_election_results;
  for (const auto& [name, partitions] : *request.topic_partitions) {
    topics.push_back({name});
    deny_each(partitions, topics.back().partition_result, kClusterDenied);
  }
  return verdict;
}

Verdict<AlterPartitionReassignmentsRequest> authorize(Call& call,
                                                      AlterPartitionReassignmentsRequest& request) {
  Verdict<AlterPartitionReassignmentsRequest> verdict = needing(call, kAlter, request);
  if (!verdict.refusal) return verdict;
  auto& topics = verdict.refusal->responses;
  for (const auto& [name, partitions] : request.topics) {
    topics.push_back({name});
    deny_each(partitions, topics.back().partitions, kClusterDenied);
  }
  return verdict;
}

Verdict<ListConfigResourcesRequest> authorize(Call& call, ListConfigResourcesRequest& request) {
  return needing(call, kDescribeConfigs, request);
}

Verdict<DescribeLogDirsRequest> authorize(Call& call, DescribeLogDirsRequest& request) {
  return needing(call, kDescribe, request);
}

Verdict<ListPartitionReassignmentsRequest> authorize(Call& call, ListPartitionReassignmentsRequest& request) {
  return needing(call, kDescribe, request);
}

Verdict<DescribeQuorumRequest> authorize(Call& call, DescribeQuorumRequest& request) {
  return needing(call, kDescribe, request);
}

Verdict<UpdateFeaturesRequest> authorize(Call& call, UpdateFeaturesRequest& request) {
  return needing(call, kAlter, request);
}

Verdict<UnregisterBrokerRequest> authorize(Call& call, UnregisterBrokerRequest& request) {
  return needing(call, kAlter, request);
}

Verdict<DescribeAclsRequest> authorize(Call& call, DescribeAclsRequest& request) {
  return needing(call, kDescribe, request);
}

Verdict<CreateAclsRequest> authorize(Call& call, CreateAclsRequest& request) {
  return needing(call, kAlter, request);
}

Verdict<DeleteAclsRequest> authorize(Call& call, DeleteAclsRequest& request) {
  return needing(call, kAlter, request);
}

Verdict<DescribeClientQuotasRequest> authorize(Call& call, DescribeClientQuotasRequest& request) {
  return needing(call, kDescribeConfigs, request);
}

Verdict<AlterClientQuotasRequest> authorize(Call& call, AlterClientQuotasRequest& request) {
  return needing(call, kAlterConfigs, request);
}

Verdict<DescribeUserScramCredentialsRequest> authorize(Call& call,
                                                       DescribeUserScramCredentialsRequest& request) {
  return needing(call, kDescribe, request);
}

Verdict<AlterUserScramCredentialsRequest> authorize(Call& call, AlterUserScramCredentialsRequest& request) {
  return needing(call, kAlter, request);
}

}  // namespace daftar::broker
