#include "daftar/protocol/acls.h"
#include "daftar/protocol/quotas.h"
#include "daftar/protocol/sasl.h"
#include "instantiate.h"

namespace daftar::protocol {

DAFTAR_INSTANTIATE_CODEC(SaslHandshakeRequest);
DAFTAR_INSTANTIATE_CODEC(SaslAuthenticateRequest);
DAFTAR_INSTANTIATE_CODEC(DescribeUserScramCredentialsRequest);
DAFTAR_INSTANTIATE_CODEC(AlterUserScramCredentialsRequest);
DAFTAR_INSTANTIATE_CODEC(DescribeAclsRequest);
DAFTAR_INSTANTIATE_CODEC(CreateAclsRequest);
DAFTAR_INSTANTIATE_CODEC(DeleteAclsRequest);
DAFTAR_INSTANTIATE_CODEC(DescribeClientQuotasRequest);
DAFTAR_INSTANTIATE_CODEC(AlterClientQuotasRequest);

}  // namespace daftar::protocol
