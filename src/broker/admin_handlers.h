#pragma once

#include "daftar/broker/call.h"
#include "daftar/protocol/alter_configs.h"
#include "daftar/protocol/cluster_admin.h"
#include "daftar/protocol/config_admin.h"
#include "daftar/protocol/controller_admin.h"
#include "daftar/protocol/log_dirs.h"
#include "daftar/protocol/metadata.h"
#include "daftar/protocol/replica_admin.h"
#include "daftar/protocol/topic_admin.h"
#include "daftar/protocol/topic_partitions.h"

// The requests about the cluster, its topics and their configs.
namespace daftar::broker {

protocol::MetadataResponse handle(Call& call, const protocol::MetadataRequest& request);
protocol::DescribeTopicPartitionsResponse handle(Call& call,
                                                 const protocol::DescribeTopicPartitionsRequest& request);
protocol::DescribeClusterResponse handle(Call& call, const protocol::DescribeClusterRequest& request);

protocol::CreateTopicsResponse handle(Call& call, const protocol::CreateTopicsRequest& request);
protocol::CreatePartitionsResponse handle(Call& call, const protocol::CreatePartitionsRequest& request);
protocol::DeleteTopicsResponse handle(Call& call, const protocol::DeleteTopicsRequest& request);

void handle(Call& call, const protocol::DescribeConfigsRequest& request,
            Reply<protocol::DescribeConfigsResponse> reply);
protocol::AlterConfigsResponse handle(Call& call, const protocol::AlterConfigsRequest& request);
protocol::IncrementalAlterConfigsResponse handle(Call& call,
                                                 const protocol::IncrementalAlterConfigsRequest& request);
protocol::ListConfigResourcesResponse handle(Call& call, const protocol::ListConfigResourcesRequest& request);

protocol::DescribeLogDirsResponse handle(Call& call, const protocol::DescribeLogDirsRequest& request);
protocol::AlterReplicaLogDirsResponse handle(Call& call, const protocol::AlterReplicaLogDirsRequest& request);

protocol::ElectLeadersResponse handle(Call& call, const protocol::ElectLeadersRequest& request);
protocol::AlterPartitionReassignmentsResponse handle(
    Call& call, const protocol::AlterPartitionReassignmentsRequest& request);
protocol::ListPartitionReassignmentsResponse handle(
    Call& call, const protocol::ListPartitionReassignmentsRequest& request);

protocol::DescribeQuorumResponse handle(Call& call, const protocol::DescribeQuorumRequest& request);
protocol::UpdateFeaturesResponse handle(Call& call, const protocol::UpdateFeaturesRequest& request);
protocol::UnregisterBrokerResponse handle(Call& call, const protocol::UnregisterBrokerRequest& request);

}  // namespace daftar::broker
