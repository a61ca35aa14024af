#include "daftar/net/listeners.h"

#include <boost/asio/post.hpp>
#include <list>
#include <map>

#include "connection.h"
#include "daftar/base/log.h"
#include "daftar/base/meters.h"
#include "daftar/catalog/catalog.h"
#include "daftar/net/sockets.h"
#include "handshakes.h"

namespace daftar::net {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

constexpr Millis kAcceptRetry{100};
constexpr Millis kBetweenComplaints{1000};

}  // namespace

struct Listeners::Parts {
  struct Door {
    config::Listener listener;
    tcp::acceptor acceptor;
    std::unique_ptr<TlsContext> tls;
    bool failing = false;
  };

  void accept(Door& door) {
    Threads& loop = *loops[next_loop++ % loops.size()];
    door.acceptor.async_accept(loop.context().get_executor(),
                               [this, &door, &loop](const error_code& error, Socket socket) {
                                 if (census->draining) return;
                                 if (!error) admit(door, loop, std::move(socket));
                                 if (!error) return accept(door);
                                 if (!std::exchange(door.failing, true))
                                   logging::error("cannot accept a connection: {}", error.message());
                                 loops.front()->post_after(kAcceptRetry, [this, &door] { accept(door); });
                               });
  }

  static std::optional<broker::Peer> peer_at(Socket& socket, const config::Listener& listener,
                                             Threads& loop) try {
    socket.set_option(tcp::no_delay{true});
    socket.set_option(Socket::keep_alive{true});
    socket.non_blocking(true);
    const tcp::endpoint remote = socket.remote_endpoint();
    const tcp::endpoint local = socket.local_endpoint();
    const auto told = listener.advertise.value_or(config::Endpoint{text_of(local.address()), local.port()});
    broker::Peer peer{text_of(remote.address()), remote.port(), told.host, told.port, &loop};
    peer.mechanisms = listener.sasl;
    return peer;
  } catch (const boost::system::system_error&) {
    return std::nullopt;  // It has gone already.
  }

  void admit(Door& door, Threads& loop, Socket socket) {
    door.failing = false;
    std::optional<broker::Peer> peer = peer_at(socket, door.listener, loop);
    if (!peer) return;
    const auto config = services->catalog.broker_config();
    Result<Census::Seat> seat = census->admit(peer->address, *config, *services->catalog.config_at_start());
    if (!seat) return turn_away(seat.error());
    Arrival arrival{std::move(socket), std::move(*peer), std::move(*seat),
                    std::chrono::steady_clock::now() + config->handshake_timeout};
    asio::post(loop.context(), [this, &door, &loop, arrived = std::move(arrival)]() mutable {
      door.tls ? handshakes.at(&loop).begin(std::move(arrived), *door.tls)
               : serve_connection(std::move(arrived), *services);
    });
  }

  void turn_away(const Refusal& why) {
    meters::count(meters::Event::kConnectionRefused);
    const Instant now = services->environment.clock.now();
    if (now < quiet_until) return;
    quiet_until = now + kBetweenComplaints;
    logging::error("refusing connections: {}", why.message);
  }

  std::vector<Threads*> loops;
  std::shared_ptr<Census> census;
  std::list<Door> doors;
  broker::Services* services = nullptr;
  std::map<Threads*, Handshakes> handshakes;
  Instant quiet_until{};
  std::size_t next_loop = 0;
};

Listeners::Listeners(std::span<const config::Listener> listeners, std::vector<Threads*> loops,
                     std::size_t max_connections)
    : parts_(std::make_unique<Parts>(Parts{std::move(loops), std::make_shared<Census>(max_connections)})) {
  for (const config::Listener& listener : listeners) {
    parts_->doors.push_back({listener, listen_on(parts_->loops.front()->context(), listener.bind)});
  }
  for (Parts::Door& door : parts_->doors) {
    if (door.listener.tls) door.tls = std::make_unique<TlsContext>(*door.listener.tls);
  }
}

Listeners::~Listeners() = default;

void Listeners::serve(broker::Services& services) {
  parts_->services = &services;
  for (Threads* loop : parts_->loops) parts_->handshakes.try_emplace(loop, *loop, services);
  for (Parts::Door& door : parts_->doors) {
    const tcp::endpoint bound = door.acceptor.local_endpoint();
    logging::info("listening on {} ({})", config::to_string({bound.address().to_string(), bound.port()}),
                  door.listener.name);
    parts_->loops.front()->post([this, &door] { parts_->accept(door); });
  }
}

Task Listeners::prepare(std::span<const config::Listener> listeners) {
  for (const config::Listener& listener : listeners) {
    if (listener.tls) std::ignore = TlsContext{*listener.tls};
  }
  return [this, listeners] {
    const config::Listener* next = listeners.data();
    for (Parts::Door& door : parts_->doors) {
      if (door.tls) door.tls->reload(*next->tls);
      ++next;
    }
  };
}

void Listeners::drain() { parts_->census->draining = true; }

}  // namespace daftar::net
