#pragma once

#include "daftar/broker/call.h"
#include "daftar/protocol/produce.h"
#include "daftar/protocol/transaction_admin.h"
#include "daftar/protocol/transactions.h"

namespace daftar::broker {

protocol::InitProducerIdResponse handle(Call& call, const protocol::InitProducerIdRequest& request);
protocol::AddPartitionsToTxnResponse handle(Call& call, const protocol::AddPartitionsToTxnRequest& request);
protocol::AddOffsetsToTxnResponse handle(Call& call, const protocol::AddOffsetsToTxnRequest& request);
protocol::TxnOffsetCommitResponse handle(Call& call, const protocol::TxnOffsetCommitRequest& request);
protocol::EndTxnResponse handle(Call& call, const protocol::EndTxnRequest& request);

protocol::WriteTxnMarkersResponse handle(Call& call, const protocol::WriteTxnMarkersRequest& request);
protocol::DescribeProducersResponse handle(Call& call, const protocol::DescribeProducersRequest& request);
protocol::DescribeTransactionsResponse handle(Call& call,
                                              const protocol::DescribeTransactionsRequest& request);
protocol::ListTransactionsResponse handle(Call& call, const protocol::ListTransactionsRequest& request);

}  // namespace daftar::broker
