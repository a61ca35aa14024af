#include "daftar/protocol/fetch.h"
#include "daftar/protocol/list_offsets.h"
#include "daftar/protocol/produce.h"
#include "instantiate.h"

namespace daftar::protocol {

DAFTAR_INSTANTIATE_CODEC(ProduceRequest);
DAFTAR_INSTANTIATE_CODEC(InitProducerIdRequest);
DAFTAR_INSTANTIATE_CODEC(FetchRequest);
DAFTAR_INSTANTIATE_CODEC(ListOffsetsRequest);
DAFTAR_INSTANTIATE_CODEC(OffsetForLeaderEpochRequest);

}  // namespace daftar::protocol
