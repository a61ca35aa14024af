#include "dispatch.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "access/rules.h"
#include "admin_handlers.h"
#include "daftar/broker/services.h"
#include "daftar/security/security.h"
#include "daftar/storage/store.h"
#include "full_volume.h"
#include "group_handlers.h"
#include "record_handlers.h"
#include "security_handlers.h"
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
concept Fetches = OneOf<Request, protocol::FetchRequest, protocol::ShareFetchRequest>;

std::size_t record_bytes_in(const auto& response) {
  std::size_t bytes = 0;
  for (const auto& topic : response.responses) {
    for (const auto& partition : topic.partitions) bytes += partition.records.bytes.size();
  }
  return bytes;
}

// Has the reply charged to the client's quota: a Produce by its own size, a fetch by the records that it
// gets.
template <class Request>
void levy(const Conversation& conversation, Request& request, std::size_t size, Verdict<Request>& verdict) {
  const std::shared_ptr<Toll>& toll = conversation.throttle().toll(Request::kSpec.key);
  if (!toll) return;
  if constexpr (Fetches<Request>) request.max_bytes = std::min(request.max_bytes, toll->largest_reply());
  verdict = and_then(std::move(verdict), [toll, size](typename Request::Response& response) {
    std::size_t bytes = size;
    if constexpr (Fetches<Request>) bytes = record_bytes_in(response);
    response.throttle_time_ms = toll->charge(bytes);
  });
}

template <class Request>
void serve(Conversation& conversation, Call& call, const RequestHeader& header, ByteReader& body) {
  using Response = typename Request::Response;
  const std::size_t size = body.rest().size();
  Request request = protocol::decode_request<Request>(body, header.version);
  static_assert(requires { authorize(call, request); }, "every request needs a rule in access/rules.h");
  Verdict<Request> verdict =
      call.services.security.acls_enabled() ? authorize(call, request) : Verdict<Request>{};
  if (verdict.refusal) return conversation.answer(encode(header, request, *verdict.refusal), call.ticket);
  if constexpr (Fetches<Request> || std::same_as<Request, protocol::ProduceRequest>)
    levy(conversation, request, size, verdict);

  const auto answer = [&](Response response) {
    if (verdict.amend) verdict.amend(response);
    conversation.answer(encode(header, request, response), call.ticket);
  };
  if constexpr (requires { without_room(call, request); }) {
    if (!call.services.store.has_room_for_state()) {
      if (std::optional<Response> refusal = without_room(call, request)) return answer(std::move(*refusal));
    }
  }
  if constexpr (requires { handle(call, request); }) {
    answer(handle(call, request));
  } else {
    Reply<Response> reply = [later = conversation.answer_later(), amend = std::move(verdict.amend),
                             version = header.version,
                             id = header.correlation_id](Response response, Ticket ticket) {
      if (amend) amend(response);
      later(protocol::encode_response<Request>(response, version, id), ticket);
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
using Served = Table<ProduceRequest,                       //
                     FetchRequest,                         //
                     ListOffsetsRequest,                   //
                     MetadataRequest,                      //
                     OffsetCommitRequest,                  //
                     OffsetFetchRequest,                   //
                     FindCoordinatorRequest,               //
                     JoinGroupRequest,                     //
                     HeartbeatRequest,                     //
                     LeaveGroupRequest,                    //
                     SyncGroupRequest,                     //
                     DescribeGroupsRequest,                //
                     ListGroupsRequest,                    //
                     SaslHandshakeRequest,                 //
                     ApiVersionsRequest,                   //
                     CreateTopicsRequest,                  //
                     DeleteTopicsRequest,                  //
                     DeleteRecordsRequest,                 //
                     InitProducerIdRequest,                //
                     OffsetForLeaderEpochRequest,          //
                     AddPartitionsToTxnRequest,            //
                     AddOffsetsToTxnRequest,               //
                     EndTxnRequest,                        //
                     WriteTxnMarkersRequest,               //
                     TxnOffsetCommitRequest,               //
                     DescribeAclsRequest,                  //
                     CreateAclsRequest,                    //
                     DeleteAclsRequest,                    //
                     DescribeConfigsRequest,               //
                     AlterConfigsRequest,                  //
                     AlterReplicaLogDirsRequest,           //
                     DescribeLogDirsRequest,               //
                     SaslAuthenticateRequest,              //
                     CreatePartitionsRequest,              //
                     DeleteGroupsRequest,                  //
                     ElectLeadersRequest,                  //
                     IncrementalAlterConfigsRequest,       //
                     AlterPartitionReassignmentsRequest,   //
                     ListPartitionReassignmentsRequest,    //
                     OffsetDeleteRequest,                  //
                     DescribeClientQuotasRequest,          //
                     AlterClientQuotasRequest,             //
                     DescribeUserScramCredentialsRequest,  //
                     AlterUserScramCredentialsRequest,     //
                     DescribeQuorumRequest,                //
                     UpdateFeaturesRequest,                //
                     DescribeClusterRequest,               //
                     DescribeProducersRequest,             //
                     UnregisterBrokerRequest,              //
                     DescribeTransactionsRequest,          //
                     ListTransactionsRequest,              //
                     ConsumerGroupHeartbeatRequest,        //
                     ConsumerGroupDescribeRequest,         //
                     ListConfigResourcesRequest,           //
                     DescribeTopicPartitionsRequest,       //
                     ShareGroupHeartbeatRequest,           //
                     ShareGroupDescribeRequest,            //
                     ShareFetchRequest,                    //
                     ShareAcknowledgeRequest,              //
                     DescribeShareGroupOffsetsRequest,     //
                     AlterShareGroupOffsetsRequest,        //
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
