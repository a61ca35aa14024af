#include "dispatch.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "admin_handlers.h"
#include "daftar/broker/services.h"
#include "daftar/storage/store.h"
#include "full_volume.h"
#include "group_handlers.h"
#include "record_handlers.h"
#include "share_handlers.h"
#include "transaction_handlers.h"

namespace daftar::broker {
namespace {

using protocol::RequestHeader;

template <class Request>
Frame encode(const RequestHeader& header, const Request&, const typename Request::Response& response) {
  return protocol::encode_response<Request>(response, header.version, header.correlation_id);
}

// With acks=0 there is no reply, so hanging up is the only way to say that something failed.
Frame encode(const RequestHeader& header, const protocol::ProduceRequest& request,
             const protocol::ProduceResponse& response) {
  if (request.acks != 0) return encode<protocol::ProduceRequest>(header, request, response);
  for (const auto& topic : response.responses) {
    for (const auto& partition : topic.partition_responses) {
      if (partition.error == ErrorCode::kNone) continue;
      throw Malformed(fmt::format("it asked for no ack and failed with error {}: {}", raw(partition.error),
                                  partition.error_message.value_or("")));
    }
  }
  return {};
}

template <class Request>
void serve(Conversation& conversation, Call& call, const RequestHeader& header, ByteReader& body) {
  using Response = typename Request::Response;
  Request request = protocol::decode_request<Request>(body, header.version);
  if constexpr (requires { without_room(call, request); }) {
    if (!call.services.store.has_room_for_state()) {
      if (const std::optional<Response> refusal = without_room(call, request))
        return conversation.answer(encode(header, request, *refusal), call.ticket);
    }
  }
  if constexpr (requires { handle(call, request); }) {
    const Response response = handle(call, request);
    conversation.answer(encode(header, request, response), call.ticket);
  } else {
    Reply<Response> reply = [answer = conversation.answer_later(), version = header.version,
                             id = header.correlation_id](const Response& response, Ticket ticket) {
      answer(protocol::encode_response<Request>(response, version, id), ticket);
    };
    handle(call, std::move(request), std::move(reply));
  }
}

template <class... Requests>
struct Table {
  static constexpr std::array kSpecs{Requests::kSpec...};
  static constexpr std::array kServers{&serve<Requests>...};
  static_assert(std::ranges::is_sorted(kSpecs, {}, &protocol::ApiSpec::key));
};

using namespace protocol;

// The one list of what is served, from which ApiVersions is answered too.
using Served = Table<ProduceRequest,                      //
                     FetchRequest,                        //
                     ListOffsetsRequest,                  //
                     MetadataRequest,                     //
                     OffsetCommitRequest,                 //
                     OffsetFetchRequest,                  //
                     FindCoordinatorRequest,              //
                     JoinGroupRequest,                    //
                     HeartbeatRequest,                    //
                     LeaveGroupRequest,                   //
                     SyncGroupRequest,                    //
                     DescribeGroupsRequest,               //
                     ListGroupsRequest,                   //
                     ApiVersionsRequest,                  //
                     CreateTopicsRequest,                 //
                     DeleteTopicsRequest,                 //
                     DeleteRecordsRequest,                //
                     InitProducerIdRequest,               //
                     OffsetForLeaderEpochRequest,         //
                     AddPartitionsToTxnRequest,           //
                     AddOffsetsToTxnRequest,              //
                     EndTxnRequest,                       //
                     WriteTxnMarkersRequest,              //
                     TxnOffsetCommitRequest,              //
                     DescribeConfigsRequest,              //
                     AlterConfigsRequest,                 //
                     AlterReplicaLogDirsRequest,          //
                     DescribeLogDirsRequest,              //
                     CreatePartitionsRequest,             //
                     DeleteGroupsRequest,                 //
                     ElectLeadersRequest,                 //
                     IncrementalAlterConfigsRequest,      //
                     AlterPartitionReassignmentsRequest,  //
                     ListPartitionReassignmentsRequest,   //
                     OffsetDeleteRequest,                 //
                     DescribeQuorumRequest,               //
                     UpdateFeaturesRequest,               //
                     DescribeClusterRequest,              //
                     DescribeProducersRequest,            //
                     UnregisterBrokerRequest,             //
                     DescribeTransactionsRequest,         //
                     ListTransactionsRequest,             //
                     ConsumerGroupHeartbeatRequest,       //
                     ConsumerGroupDescribeRequest,        //
                     ListConfigResourcesRequest,          //
                     DescribeTopicPartitionsRequest,      //
                     ShareGroupHeartbeatRequest,          //
                     ShareGroupDescribeRequest,           //
                     ShareFetchRequest,                   //
                     ShareAcknowledgeRequest,             //
                     DescribeShareGroupOffsetsRequest,    //
                     AlterShareGroupOffsetsRequest,       //
                     DeleteShareGroupOffsetsRequest>;

// Answered in the oldest layout, which every client can read, so that it can try again with a version it
// sees.
Frame refuse_api_versions(const RequestHeader& header) {
  constexpr ApiSpec kSpec = ApiVersionsRequest::kSpec;
  const ApiVersionsResponse response{.error = ErrorCode::kUnsupportedVersion,
                                     .api_keys = {{kSpec.key, kSpec.versions.min, kSpec.versions.max}}};
  return encode_response<ApiVersionsRequest>(response, 0, header.correlation_id);
}

}  // namespace

std::span<const ApiSpec> served_apis() { return Served::kSpecs; }

void dispatch(Conversation& conversation, Call& call, const RequestHeader& header, ByteReader& body) {
  const auto* spec = std::ranges::find(Served::kSpecs, header.key, &ApiSpec::key);
  if (spec == Served::kSpecs.end()) throw Malformed(fmt::format("API key {} is not served", raw(header.key)));
  if (!spec->versions.contains(header.version)) {
    if (header.key == ApiKey::kApiVersions) return conversation.answer(refuse_api_versions(header), {});
    throw Malformed(fmt::format("{} is served at versions {} to {}, not {}", spec->name, spec->versions.min,
                                spec->versions.max, header.version));
  }
  try {
    Served::kServers[static_cast<std::size_t>(spec - Served::kSpecs.begin())](conversation, call, header,
                                                                              body);
  } catch (const std::length_error&) {
    throw Malformed(fmt::format("the reply to its {} request would not fit in a frame", spec->name));
  } catch (const Malformed& fault) {
    throw Malformed(fmt::format("bad {} v{} request from client {:?}: {}", spec->name, header.version,
                                header.client_id.substr(0, 100), fault.what()));
  }
}

}  // namespace daftar::broker
