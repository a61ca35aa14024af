#include "handshakes.h"

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <utility>

#include "daftar/base/log.h"
#include "daftar/base/meters.h"
#include "daftar/broker/services.h"
#include "daftar/config/server_config.h"
#include "daftar/security/security.h"

namespace daftar::net {

namespace asio = boost::asio;
using boost::system::error_code;

// Its pending operations keep it alive, and the deadline ends them.
class Handshakes::Handshake : public std::enable_shared_from_this<Handshake> {
 public:
  Handshake(Handshakes& all, Arrival arrival, TlsContext& context)
      : all_(all),
        context_(context),
        arrival_(std::move(arrival)),
        timer_(arrival_.socket.get_executor(), arrival_.deadline) {}

  void start() {
    timer_.async_wait([weak = weak_from_this()](const error_code& cancelled) {
      const auto self = weak.lock();
      if (cancelled || !self || !self->arrival_.socket.is_open()) return;
      if (!self->failed_) self->log("its TLS handshake outlasted daftar.handshake.timeout.ms");
      error_code ignored;
      std::ignore = self->arrival_.socket.close(ignored);
    });
    // Until it speaks, a client costs no TLS state.
    arrival_.socket.async_wait(Socket::wait_read, [self = shared_from_this()](const error_code& error) {
      if (error) return;
      self->arrival_.tls = std::make_unique<TlsSession>(*self->context_.current());
      self->read();
    });
  }

  void step() {
    if (!arrival_.socket.is_open()) return;
    try {
      if (arrival_.tls->shake_hands()) {
        arrival_.peer.certified_user = context_.user_of(arrival_.tls->native());
        return serve_connection(std::move(arrival_), all_.services_);
      }
    } catch (const Malformed& fault) {
      failed_ = true;
      meters::count(meters::Event::kFailedLogin);
      log(speaks_tls_ ? fault.what() : "it does not speak TLS, which this listener asks for");
    }
    const ByteView reply = arrival_.tls->sealed();
    asio::async_write(arrival_.socket, asio::buffer(reply.data(), reply.size()),
                      [self = shared_from_this()](const error_code& error, std::size_t count) {
                        self->arrival_.tls->sent(count);
                        error_code ignored;
                        if (self->failed_)
                          std::ignore = self->arrival_.socket.shutdown(Socket::shutdown_send, ignored);
                        if (!error && !self->arrival_.tls->ended()) self->read();
                      });
  }

 private:
  // After a failure it reads on until the client hangs up, or else a reset could overtake the alert.
  void read() {
    const std::span<char> space = arrival_.tls->space(0);
    arrival_.socket.async_read_some(
        asio::buffer(space.data(), space.size()),
        [self = shared_from_this(), space](const error_code& error, std::size_t count) {
          constexpr char kHandshakeRecord = 22;
          if (error) return;
          if (self->failed_) return self->read();
          if (!std::exchange(self->has_spoken_, true)) self->speaks_tls_ = space.front() == kHandshakeRecord;
          self->arrival_.tls->received(count);
          self->all_.await_turn(self);
        });
  }

  void log(std::string_view why) {
    if (!all_.services_.security.logins().strangers().admits(all_.services_.environment.clock.now())) return;
    logging::warn("closing the connection from {}: {}",
                  config::to_string({arrival_.peer.address, arrival_.peer.port}), why);
  }

  Handshakes& all_;
  TlsContext& context_;
  Arrival arrival_;
  asio::steady_timer timer_;
  bool has_spoken_ = false;
  bool speaks_tls_ = false;
  bool failed_ = false;
};

void Handshakes::begin(Arrival arrival, TlsContext& context) {
  std::make_shared<Handshake>(*this, std::move(arrival), context)->start();
}

void Handshakes::await_turn(std::shared_ptr<Handshake> handshake) {
  waiting_.push_back(std::move(handshake));
  if (waiting_.size() == 1) loop_.post([this] { take_turn(); });
}

void Handshakes::take_turn() {
  const std::shared_ptr<Handshake> next = std::move(waiting_.front());
  waiting_.pop_front();
  if (!waiting_.empty()) loop_.post([this] { take_turn(); });
  next->step();
}

}  // namespace daftar::net
