#include "daftar/client/tls.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <system_error>

#include "daftar/client/error.h"
#include "daftar/config/text.h"

namespace daftar::client {
namespace {

void require_loaded(int status, std::string_view what, const std::string& path) {
  if (status == 1) return;
  throw Error(fmt::format("cannot use {} as {} in PEM: {}", config::quote(path), what, Tls::take_error()));
}

}  // namespace

Tls::Tls(const TlsFiles& files) : context_(SSL_CTX_new(TLS_client_method()), &SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  if (context == nullptr) throw Error(fmt::format("cannot set up TLS: {}", take_error()));
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  // Replies carry their length, so a cut is noticed without TLS's own farewell.
  SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
  if (files.ca) {
    require_loaded(SSL_CTX_load_verify_file(context, files.ca->c_str()), "certificates", *files.ca);
  } else {
    SSL_CTX_set_default_verify_paths(context);
  }
  if (!files.cert) return;
  const std::string& key = files.key ? *files.key : *files.cert;
  require_loaded(SSL_CTX_use_certificate_chain_file(context, files.cert->c_str()), "a certificate",
                 *files.cert);
  require_loaded(SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM), "a private key", key);
  require_loaded(SSL_CTX_check_private_key(context), "the certificate's key", key);
}

Tls::Session Tls::open(int descriptor, const std::string& host) const {
  Session session{SSL_new(context_.get()), &SSL_free};
  SSL* ssl = session.get();
  const auto expect_host = [&] {
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host.c_str()) == 1) return true;
    return SSL_set1_host(ssl, host.c_str()) == 1 && SSL_set_tlsext_host_name(ssl, host.c_str()) == 1;
  };
  if (ssl == nullptr || SSL_set_fd(ssl, descriptor) != 1 || !expect_host()) {
    throw Error(fmt::format("cannot set up TLS: {}", take_error()));
  }
  return session;
}

std::string Tls::take_error() {
  const unsigned long first = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(first)) return std::generic_category().message(ERR_GET_REASON(first));
  const char* reason = ERR_reason_error_string(first);
  return reason != nullptr ? reason : "no reason was given";
}

}  // namespace daftar::client
