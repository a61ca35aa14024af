#include "daftar/net/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/stat.h>

#include <stdexcept>
#include <system_error>

#include "daftar/base/bytes.h"
#include "daftar/base/log.h"

namespace daftar::net {
namespace {

// All have forward secrecy and authenticated encryption. The quickest on a processor with AES comes first.
constexpr const char* kSuitesOf13 =
    "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256";
constexpr const char* kSuitesOf12 = "ECDHE+AESGCM+AES128:ECDHE+AESGCM:ECDHE+CHACHA20";

void require(bool done, std::string_view what, const std::string& path, std::string_view hint) {
  if (!done)
    throw std::runtime_error(fmt::format("cannot use the {} {}: {}; {}", what, path, take_tls_error(), hint));
}

void set_policy(SSL_CTX* context) {
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_ciphersuites(context, kSuitesOf13);
  SSL_CTX_set_cipher_list(context, kSuitesOf12);
  // No session is resumed, so each connection is judged by the authorities of its day.
  SSL_CTX_set_options(context, SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_PRIORITIZE_CHACHA |
                                   SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
  // Or else OpenSSL would ask the terminal for an encrypted key's passphrase.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });
}

void ask_for_certificates(SSL_CTX* context, const config::Tls& files) {
  constexpr std::string_view kHint = "it must hold certificates in PEM form";
  require(SSL_CTX_load_verify_file(context, files.client_ca.c_str()) == 1, "client_ca", files.client_ca,
          kHint);
  SSL_CTX_set_client_CA_list(context, SSL_load_client_CA_file(files.client_ca.c_str()));
  // The file may name an intermediate authority, to trust it and not its siblings.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
  SSL_CTX_set_verify(
      context, SSL_VERIFY_PEER | (files.client_cert_optional ? 0 : SSL_VERIFY_FAIL_IF_NO_PEER_CERT), nullptr);
}

std::shared_ptr<SSL_CTX> load(const config::Tls& files) {
  std::shared_ptr<SSL_CTX> context{SSL_CTX_new(TLS_server_method()), SSL_CTX_free};
  if (!context) throw std::runtime_error(fmt::format("cannot start OpenSSL: {}", take_tls_error()));
  set_policy(context.get());
  require(SSL_CTX_use_certificate_chain_file(context.get(), files.cert.c_str()) == 1, "certificate",
          files.cert, "it must be in PEM form, with any intermediates after it");
  require(SSL_CTX_use_PrivateKey_file(context.get(), files.key.c_str(), SSL_FILETYPE_PEM) == 1 &&
              SSL_CTX_check_private_key(context.get()) == 1,
          "key", files.key, "it must be the certificate's own, in PEM form and with no passphrase");
  if (!files.client_ca.empty()) ask_for_certificates(context.get(), files);
  if (X509_cmp_current_time(X509_get0_notAfter(SSL_CTX_get0_certificate(context.get()))) < 0) {
    logging::warn("the certificate {} has expired, so clients will refuse it", files.cert);
  }
  ERR_clear_error();
  return context;
}

// In the form of RFC 2253, which is how rules written for Kafka have it.
std::string subject_of(const X509_NAME* name) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> text{BIO_new(BIO_s_mem()), BIO_free};
  if (!text || X509_NAME_print_ex(text.get(), name, 0, XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB) <= 0)
    return {};
  char* data = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(text.get(), &data));
  return {data, size};
}

// Empty unless there is just one.
std::string common_name_of(const X509_NAME* name) {
  const int index = X509_NAME_get_index_by_NID(name, NID_commonName, -1);
  if (index < 0 || X509_NAME_get_index_by_NID(name, NID_commonName, index) >= 0) return {};
  unsigned char* data = nullptr;
  const int size = ASN1_STRING_to_UTF8(&data, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(name, index)));
  if (size < 0) return {};
  std::string text{reinterpret_cast<const char*>(data), static_cast<std::size_t>(size)};
  OPENSSL_free(data);
  return text;
}

}  // namespace

std::string take_tls_error() {
  const unsigned long first = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(first)) return std::generic_category().message(ERR_GET_REASON(first));
  const char* reason = ERR_reason_error_string(first);
  return reason != nullptr ? reason : "no reason is given";
}

// A renewal may write a file in place, rename another over it, or turn a symbolic link.
TlsContext::Stamps TlsContext::stamps_of(const config::Tls& files) {
  const auto stamp = [](const std::string& path) -> Stamps::value_type {
    struct stat status{};
    if (path.empty() || stat(path.c_str(), &status) != 0) return {};
    return {static_cast<std::int64_t>(status.st_ino), status.st_size, status.st_ctim.tv_sec,
            status.st_ctim.tv_nsec};
  };
  return {stamp(files.cert), stamp(files.key), stamp(files.client_ca)};
}

TlsContext::TlsContext(const config::Tls& files) : loaded_({files, stamps_of(files), load(files)}) {}

void TlsContext::renew(Loaded& loaded, const config::Tls& files) {
  const Stamps stamps = stamps_of(files);
  const bool changed = files != loaded.files || stamps != loaded.stamps;
  if (files == loaded.files) loaded.stamps = stamps;
  try {
    loaded = {files, stamps, load(files)};
    if (changed) logging::info("loaded the certificate {} anew", loaded.files.cert);
  } catch (const std::runtime_error& error) {
    logging::error("keeping the certificate that was loaded before: {}", error.what());
  }
}

std::shared_ptr<SSL_CTX> TlsContext::current() {
  const auto loaded = loaded_.lock();
  if (stamps_of(loaded->files) != loaded->stamps) renew(*loaded, loaded->files);
  return loaded->context;
}

void TlsContext::reload(const config::Tls& files) { renew(*loaded_.lock(), files); }

std::string TlsContext::user_of(const SSL& connection) const {
  const X509* certificate = SSL_get0_peer_certificate(&connection);
  if (certificate == nullptr) return {};
  const bool whole = loaded_.lock()->files.identity == config::Tls::Identity::kSubject;
  const X509_NAME* name = X509_get_subject_name(certificate);
  std::string user = whole ? subject_of(name) : common_name_of(name);
  if (user.empty())
    throw Malformed(fmt::format("its certificate has no {}", whole ? "subject" : "single common name"));
  return user;
}

}  // namespace daftar::net
