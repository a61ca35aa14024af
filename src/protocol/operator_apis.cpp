#include "daftar/protocol/alter_configs.h"
#include "daftar/protocol/controller_admin.h"
#include "daftar/protocol/log_dirs.h"
#include "daftar/protocol/replica_admin.h"
#include "daftar/protocol/topic_partitions.h"
#include "instantiate.h"

namespace daftar::protocol {

DAFTAR_INSTANTIATE_CODEC(AlterConfigsRequest);
DAFTAR_INSTANTIATE_CODEC(IncrementalAlterConfigsRequest);
DAFTAR_INSTANTIATE_CODEC(ListConfigResourcesRequest);
DAFTAR_INSTANTIATE_CODEC(DescribeTopicPartitionsRequest);
DAFTAR_INSTANTIATE_CODEC(DescribeLogDirsRequest);
DAFTAR_INSTANTIATE_CODEC(AlterReplicaLogDirsRequest);
DAFTAR_INSTANTIATE_CODEC(ElectLeadersRequest);
DAFTAR_INSTANTIATE_CODEC(AlterPartitionReassignmentsRequest);
DAFTAR_INSTANTIATE_CODEC(ListPartitionReassignmentsRequest);
DAFTAR_INSTANTIATE_CODEC(DescribeQuorumRequest);
DAFTAR_INSTANTIATE_CODEC(UpdateFeaturesRequest);
DAFTAR_INSTANTIATE_CODEC(UnregisterBrokerRequest);

}  // namespace daftar::protocol
