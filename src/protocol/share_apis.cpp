#include "daftar/protocol/share_fetch.h"
#include "daftar/protocol/share_group.h"
#include "daftar/protocol/share_offsets.h"
#include "instantiate.h"

namespace daftar::protocol {

DAFTAR_INSTANTIATE_CODEC(ShareGroupHeartbeatRequest);
DAFTAR_INSTANTIATE_CODEC(ShareGroupDescribeRequest);
DAFTAR_INSTANTIATE_CODEC(ShareFetchRequest);
DAFTAR_INSTANTIATE_CODEC(ShareAcknowledgeRequest);
DAFTAR_INSTANTIATE_CODEC(DescribeShareGroupOffsetsRequest);
DAFTAR_INSTANTIATE_CODEC(AlterShareGroupOffsetsRequest);
DAFTAR_INSTANTIATE_CODEC(DeleteShareGroupOffsetsRequest);

}  // namespace daftar::protocol
