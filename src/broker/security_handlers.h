#pragma once

#include "daftar/broker/call.h"
#include "daftar/protocol/acls.h"
#include "daftar/protocol/quotas.h"
#include "daftar/protocol/sasl.h"

// Logins, and the calls that manage users, access rules and quotas.
namespace daftar::broker {

protocol::SaslHandshakeResponse handle(Call& call, const protocol::SaslHandshakeRequest& request);
void handle(Call& call, const protocol::SaslAuthenticateRequest& request,
            Reply<protocol::SaslAuthenticateResponse> reply);

protocol::DescribeUserScramCredentialsResponse handle(
    Call& call, const protocol::DescribeUserScramCredentialsRequest& request);
protocol::AlterUserScramCredentialsResponse handle(Call& call,
                                                   const protocol::AlterUserScramCredentialsRequest& request);

protocol::DescribeAclsResponse handle(Call& call, const protocol::DescribeAclsRequest& request);
protocol::CreateAclsResponse handle(Call& call, const protocol::CreateAclsRequest& request);
protocol::DeleteAclsResponse handle(Call& call, const protocol::DeleteAclsRequest& request);

protocol::DescribeClientQuotasResponse handle(Call& call,
                                              const protocol::DescribeClientQuotasRequest& request);
protocol::AlterClientQuotasResponse handle(Call& call, const protocol::AlterClientQuotasRequest& request);

// Each refuses the whole of a request.
protocol::CreateAclsResponse refuse_all(const protocol::CreateAclsRequest& request, const Refusal& why);
protocol::DeleteAclsResponse refuse_all(const protocol::DeleteAclsRequest& request, const Refusal& why);
protocol::AlterUserScramCredentialsResponse refuse_all(
    const protocol::AlterUserScramCredentialsRequest& request, const Refusal& why);
protocol::AlterClientQuotasResponse refuse_all(const protocol::AlterClientQuotasRequest& request,
                                               const Refusal& why);

}  // namespace daftar::broker
