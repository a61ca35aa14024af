#include "wire.h"

#include <fmt/core.h>
#include <openssl/ssl.h>

namespace daftar::load {

Wire::Wire(const Target& target)
    : socket_(target.host, target.port, client::Steady::now() + kPatience, target.tls.get()) {
  constexpr long kBufferSize = 256 * kKiB;
  SSL* session = socket_.tls_session();
  if (session == nullptr) return;
  buffer_ = BIO_new(BIO_f_buffer());
  BIO* under = BIO_new_socket(socket_.descriptor(), BIO_NOCLOSE);
  if (buffer_ == nullptr || under == nullptr || BIO_set_buffer_size(buffer_, kBufferSize) != 1) {
    throw client::Error(fmt::format("cannot buffer TLS: {}", client::Tls::take_error()));
  }
  BIO_push(buffer_, under);
  SSL_set_bio(session, buffer_, buffer_);
}

void Wire::flush() {
  if (buffer_ != nullptr && BIO_flush(buffer_) != 1 && BIO_should_retry(buffer_) == 0) {
    throw client::Error(fmt::format("cannot send to {}", socket_.address()));
  }
}

}  // namespace daftar::load
