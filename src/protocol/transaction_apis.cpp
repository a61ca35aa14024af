#include "daftar/protocol/transaction_admin.h"
#include "daftar/protocol/transactions.h"
#include "instantiate.h"

namespace daftar::protocol {

DAFTAR_INSTANTIATE_CODEC(AddPartitionsToTxnRequest);
DAFTAR_INSTANTIATE_CODEC(AddOffsetsToTxnRequest);
DAFTAR_INSTANTIATE_CODEC(EndTxnRequest);
DAFTAR_INSTANTIATE_CODEC(TxnOffsetCommitRequest);
DAFTAR_INSTANTIATE_CODEC(WriteTxnMarkersRequest);
DAFTAR_INSTANTIATE_CODEC(DescribeProducersRequest);
DAFTAR_INSTANTIATE_CODEC(DescribeTransactionsRequest);
DAFTAR_INSTANTIATE_CODEC(ListTransactionsRequest);

}  // namespace daftar::protocol
