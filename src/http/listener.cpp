#include "listener.h"

#include <boost/asio/steady_timer.hpp>
#include <list>

#include "daftar/base/log.h"
#include "daftar/base/log_limit.h"
#include "daftar/net/sockets.h"
#include "stream.h"

namespace daftar::http {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using std::chrono::seconds;

constexpr seconds kToFirstRequest{10};
constexpr seconds kToNextRequest{75};  // Longer than the usual intervals between scrapes.
constexpr seconds kToAnswer{60};       // To make a response and have the client take it.
constexpr seconds kToHangUp{2};
constexpr Millis kAcceptRetry{100};

}  // namespace

struct Listener::Parts {
  Parts(const Terms& given, net::Threads& on, const Clock& time, Handler handle)
      : terms(given),
        thread(on),
        acceptor(net::listen_on(on.context(), given.endpoint)),
        handler(std::move(handle)),
        clock(time) {}

  void accept();
  void admit(tcp::socket socket);

  Terms terms;
  net::Threads& thread;
  tcp::acceptor acceptor;
  Handler handler;
  const Clock& clock;
  logging::Limit tls_complaints;
  std::list<std::shared_ptr<Connection>> connections;  // The one that has been still the longest is first.
};

class Listener::Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Parts& listener, tcp::socket socket, std::string address)
      : listener_(listener),
        stream_(std::move(socket), listener.terms.tls),
        timer_(listener.thread.context()),
        address_(std::move(address)) {}

  void start() {
    place_ = listener_.connections.insert(listener_.connections.end(), shared_from_this());
    allow(kToFirstRequest);
    read();
  }

  // The caller must hold a reference.
  void close() {
    if (!stream_.is_open()) return;
    stream_.close();
    timer_.cancel();
    listener_.connections.erase(place_);
  }

 private:
  Stream::Done then(void (Connection::*step)()) {
    return [self = shared_from_this(), step](bool succeeded) {
      if (self->stream_.is_open()) succeeded ? std::invoke(step, *self) : self->give_up();
    };
  }

  void allow(seconds time) {
    listener_.connections.splice(listener_.connections.end(), listener_.connections, place_);
    timer_.expires_after(time);
    timer_.async_wait([self = shared_from_this()](const error_code&) {
      if (self->timer_.expiry() <= std::chrono::steady_clock::now()) self->close();
    });
  }

  void read() { stream_.read(then(&Connection::look_for_request)); }

  void look_for_request() {
    std::optional<Request> request;
    try {
      if (stream_.lacks_tls()) throw Failure(Status::kBadRequest, "this port speaks TLS; use https://");
      request = take_request(stream_.received);
    } catch (const Failure& failure) {
      keep_alive_ = wants_head_only_ = false;
      return send(say(failure.status, failure.what()));
    }
    request ? handle(std::move(*request)) : read();
  }

  void handle(Request request) {
    allow(kToAnswer);
    keep_alive_ = request.keep_alive;
    wants_head_only_ = request.method == "HEAD";
    request.sender = {address_, stream_.certified_user, weak_from_this()};
    listener_.handler(request, [&thread = listener_.thread, weak = weak_from_this()](Response made) {
      thread.post([weak, response = std::move(made)] {
        if (const auto self = weak.lock()) self->send(response);
      });
    });
  }

  void send(const Response& response) {
    Bytes bytes = head_of(response, keep_alive_);
    if (!wants_head_only_) bytes += response.body;
    stream_.write(std::move(bytes), then(keep_alive_ ? &Connection::go_on : &Connection::hang_up));
  }

  void go_on() {
    allow(kToNextRequest);
    look_for_request();
  }

  void hang_up() {
    allow(kToHangUp);
    stream_.finish(then(&Connection::close));
  }

  void give_up() {
    if (stream_.tls_fault.empty()) return close();
    if (listener_.tls_complaints.admits(listener_.clock.now()))
      logging::warn("closing the HTTPS connection from {}: {}", address_, stream_.tls_fault);
    hang_up();
  }

  Parts& listener_;
  std::list<std::shared_ptr<Connection>>::iterator place_;
  Stream stream_;
  asio::steady_timer timer_;
  std::string address_;
  bool keep_alive_ = false;
  bool wants_head_only_ = false;
};

void Listener::Parts::accept() {
  acceptor.async_accept([this](const error_code& error, tcp::socket socket) {
    if (error) return thread.post_after(kAcceptRetry, [this] { accept(); });
    admit(std::move(socket));
    accept();
  });
}

void Listener::Parts::admit(tcp::socket socket) {
  error_code error;
  const tcp::endpoint remote = socket.remote_endpoint(error);
  if (error || socket.set_option(tcp::no_delay{true}, error)) return;  // It has gone already.
  if (connections.size() >= terms.max_connections) std::shared_ptr {
      connections.front()
    } -> close();
  std::make_shared<Connection>(*this, std::move(socket), net::text_of(remote.address()))->start();
}

Listener::Listener(const Terms& terms, net::Threads& thread, const Clock& clock, Handler handler)
    : parts_(std::make_unique<Parts>(terms, thread, clock, std::move(handler))) {
  parts_->accept();
}

Listener::~Listener() = default;

config::Endpoint Listener::bound() const {
  const tcp::endpoint local = parts_->acceptor.local_endpoint();
  return {local.address().to_string(), local.port()};
}

}  // namespace daftar::http
