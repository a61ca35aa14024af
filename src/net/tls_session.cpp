#include "daftar/net/tls_session.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <array>
#include <utility>

#include "daftar/base/result.h"

// OpenSSL's own read-ahead moves all that it holds for each record, and its memory BIOs never shrink, so it
// reads and writes our buffers through a BIO of our own.
namespace daftar::net {
namespace {

constexpr std::size_t kRecord = SSL3_RT_MAX_PLAIN_LENGTH;
// Enough to make system calls rare, and little enough to stay in the processor's cache.
constexpr std::size_t kBatch = 256 * kKiB;
constexpr std::size_t kOverhead = kKiB;  // Of the records in one batch.

TlsSession& session_of(BIO* bio) { return *static_cast<TlsSession*>(BIO_get_data(bio)); }

}  // namespace

void TlsSession::Queue::reserve(std::size_t more) {
  if (end + more <= buffer.capacity()) return;
  const ByteView kept = held();
  Buffer larger{kept.size() + std::max(more, kept.size())};
  kept.copy(larger.data(), kept.size());
  *this = {std::move(larger), 0, kept.size()};
}

int TlsSession::give(BIO* bio, char* into, std::size_t size, std::size_t* given) {
  Queue& in = session_of(bio).in_;
  *given = in.held().copy(into, size);
  in.begin += *given;
  BIO_clear_retry_flags(bio);
  if (*given == 0) BIO_set_retry_read(bio);
  return static_cast<int>(*given > 0);
}

int TlsSession::take(BIO* bio, const char* from, std::size_t size, std::size_t* taken) {
  Queue& out = session_of(bio).out_;
  out.reserve(size);
  *taken = ByteView{from, size}.copy(out.buffer.data() + out.end, size);
  out.end += size;
  return 1;
}

TlsSession::TlsSession(SSL_CTX& context) : ssl_(SSL_new(&context)) {
  static const BIO_METHOD* const kMethod = [] {
    BIO_METHOD* method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "daftar");
    BIO_meth_set_read_ex(method, give);
    BIO_meth_set_write_ex(method, take);
    BIO_meth_set_ctrl(
        method, [](BIO*, int command, long, void*) { return static_cast<long>(command == BIO_CTRL_FLUSH); });
    return method;
  }();
  BIO* bio = BIO_new(kMethod);
  invariant(ssl_ != nullptr && bio != nullptr, "there is memory for a TLS connection");
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(ssl_, bio, bio);
  SSL_set_accept_state(ssl_);
}

TlsSession::~TlsSession() { SSL_free(ssl_); }

std::span<char> TlsSession::space(std::size_t wanted) {
  const bool more_waits = last_read_ > 0 && last_read_ == in_.buffer.capacity();
  const std::size_t size = more_waits || wanted > kRecord ? kBatch : kBlockSize;
  if (in_.buffer.capacity() < size || in_.buffer.capacity() > 4 * size) in_.buffer = Buffer{size};
  in_.begin = in_.end = 0;
  return {in_.buffer.data(), in_.buffer.capacity()};
}

void TlsSession::received(std::size_t count) { in_.end = last_read_ = count; }

bool TlsSession::has_input() const { return !ended() && (!in_.held().empty() || SSL_pending(ssl_) > 0); }

bool TlsSession::ended() const { return (SSL_get_shutdown(ssl_) & SSL_RECEIVED_SHUTDOWN) != 0; }

void TlsSession::check(int result) const {
  const int error = SSL_get_error(ssl_, result);
  if (error == SSL_ERROR_NONE || error == SSL_ERROR_WANT_READ || error == SSL_ERROR_ZERO_RETURN) return;
  const std::string reason = take_tls_error();
  const long verdict = SSL_get_verify_result(ssl_);
  if (verdict == X509_V_OK) throw Malformed(fmt::format("TLS failed: {}", reason));
  throw Malformed(fmt::format("its certificate is refused: {}", X509_verify_cert_error_string(verdict)));
}

bool TlsSession::shake_hands() {
  ERR_clear_error();
  const int result = SSL_do_handshake(ssl_);
  check(result);
  return result == 1;
}

std::size_t TlsSession::open(std::span<char> into) {
  ERR_clear_error();
  std::size_t total = 0;
  while (total < into.size() && has_input()) {
    std::size_t count = 0;
    if (const int result = SSL_read_ex(ssl_, into.data() + total, into.size() - total, &count); result != 1) {
      check(result);
    }
    total += count;
  }
  return total;
}

// It fails only on a connection that has already failed, whose replies nobody could read.
void TlsSession::write(ByteView plain) {
  std::size_t written = 0;
  if (!plain.empty() && SSL_write_ex(ssl_, plain.data(), plain.size(), &written) != 1) ERR_clear_error();
}

// Small parts are gathered, so that all records but the last are full. Large ones are taken where they lie.
std::size_t TlsSession::seal(std::span<const ByteView> parts) {
  std::size_t total = 0;
  for (auto part = parts.begin(); part != parts.end() && total < kBatch; ++part) total += part->size();
  total = std::min(total, kBatch - kRecord);
  out_.reserve(total + kOverhead);

  std::array<char, kRecord> gathered;
  std::size_t held = 0;
  for (std::size_t left = total; left > 0; parts = parts.subspan(1)) {
    ByteView part = parts.front().substr(0, left);
    left -= part.size();
    while (!part.empty()) {
      const std::size_t direct = held > 0 ? 0 : left == 0 ? part.size() : part.size() / kRecord * kRecord;
      write(part.substr(0, direct));
      const std::size_t copied = part.copy(gathered.data() + held, kRecord - held, direct);
      part.remove_prefix(direct + copied);
      held += copied;
      if (held == kRecord) write({gathered.data(), std::exchange(held, 0)});
    }
  }
  write({gathered.data(), held});
  return total;
}

void TlsSession::say_goodbye() {
  if (SSL_is_init_finished(ssl_) == 1) SSL_shutdown(ssl_);
  ERR_clear_error();
}

void TlsSession::sent(std::size_t count) {
  out_.begin += count;
  if (out_.held().empty()) out_ = {};
}

}  // namespace daftar::net
