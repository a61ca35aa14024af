#include "daftar/protocol/api_versions.h"
#include "daftar/protocol/cluster_admin.h"
#include "daftar/protocol/config_admin.h"
#include "daftar/protocol/metadata.h"
#include "daftar/protocol/topic_admin.h"
#include "instantiate.h"

namespace daftar::protocol {

DAFTAR_INSTANTIATE_CODEC(ApiVersionsRequest);
DAFTAR_INSTANTIATE_CODEC(MetadataRequest);
DAFTAR_INSTANTIATE_CODEC(CreateTopicsRequest);
DAFTAR_INSTANTIATE_CODEC(DeleteTopicsRequest);
DAFTAR_INSTANTIATE_CODEC(CreatePartitionsRequest);
DAFTAR_INSTANTIATE_CODEC(DeleteRecordsRequest);
DAFTAR_INSTANTIATE_CODEC(DescribeConfigsRequest);
DAFTAR_INSTANTIATE_CODEC(DescribeClusterRequest);

}  // namespace daftar::protocol
