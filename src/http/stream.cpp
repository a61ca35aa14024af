#include "stream.h"

#include <boost/asio/write.hpp>
#include <utility>

namespace daftar::http {

namespace asio = boost::asio;
using boost::system::error_code;

void Stream::read(Done done) {
  if (session_ && session_->ended()) return done(false);
  socket_.async_read_some(asio::buffer(chunk_),
                          [this, then = std::move(done)](const error_code& error, std::size_t count) {
                            if (error) return then(false);
                            const std::size_t before = received.size();
                            take({chunk_.data(), count});
                            flush([this, then, before](bool sent) {
                              if (!sent || !tls_fault.empty()) return then(false);
                              received.size() > before ? then(true) : read(then);
                            });
                          });
}

void Stream::take(ByteView bytes) {
  constexpr char kHandshakeRecord = 22;
  if (!std::exchange(has_spoken_, true) && context_ != nullptr && bytes.front() == kHandshakeRecord)
    session_ = std::make_unique<net::TlsSession>(*context_->current());
  if (!session_) {
    received += bytes;
    return;
  }
  const std::span<char> space = session_->space(bytes.size());  // Never less than a block.
  session_->received(bytes.copy(space.data(), space.size()));
  try {
    decrypt();
  } catch (const Malformed& fault) {
    tls_fault = fault.what();
  }
}

void Stream::decrypt() {
  if (!shaken_) {
    shaken_ = session_->shake_hands();
    if (!shaken_) return;
    certified_user = context_->user_of(session_->native());
  }
  while (session_->has_input()) received.append(chunk_.data(), session_->open(chunk_));
}

void Stream::write(Bytes bytes, Done done) {
  if (session_) {
    for (ByteView rest = bytes; !rest.empty();) rest.remove_prefix(session_->seal({&rest, 1}));
  } else {
    unsent_ = std::move(bytes);
  }
  flush(std::move(done));
}

void Stream::flush(Done done) {
  const ByteView bytes = session_ ? session_->sealed() : unsent_;
  asio::async_write(socket_, asio::buffer(bytes.data(), bytes.size()),
                    [this, then = std::move(done)](const error_code& error, std::size_t count) {
                      if (session_) session_->sent(count);
                      Bytes{}.swap(unsent_);
                      then(!error);
                    });
}

void Stream::finish(Done done) {
  if (session_ && tls_fault.empty()) session_->say_goodbye();
  flush([this, then = std::move(done)](bool) {
    error_code ignored;
    std::ignore = socket_.shutdown(Socket::shutdown_send, ignored);
    discard(then);
  });
}

void Stream::discard(Done done) {
  socket_.async_read_some(asio::buffer(chunk_),
                          [this, then = std::move(done)](const error_code& error, std::size_t) {
                            error ? then(true) : discard(then);
                          });
}

void Stream::close() {
  error_code ignored;
  std::ignore = socket_.close(ignored);
}

}  // namespace daftar::http
