#pragma once

#include "daftar/broker/call.h"
#include "daftar/protocol/cluster_admin.h"
#include "daftar/protocol/config_admin.h"
#include "daftar/protocol/metadata.h"
#include "daftar/protocol/topic_admin.h"

// The requests about the cluster, its topics and their configs.
namespace daftar::broker {

protocol::MetadataResponse handle(Call& call, const protocol::MetadataRequest& request);
protocol::DescribeClusterResponse handle(Call& call, const protocol::DescribeClusterRequest& request);

protocol::CreateTopicsResponse handle(Call& call, const protocol::CreateTopicsRequest& request);
protocol::CreatePartitionsResponse handle(Call& call, const protocol::CreatePartitionsRequest& request);
protocol::DeleteTopicsResponse handle(Call& call, const protocol::DeleteTopicsRequest& request);

protocol::DescribeConfigsResponse handle(Call& call, const protocol::DescribeConfigsRequest& request);

}  // namespace daftar::broker
