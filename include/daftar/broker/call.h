#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "daftar/base/environment.h"
#include "daftar/base/mechanism.h"
#include "daftar/replay/runtime.h"
#include "daftar/security/access.h"

namespace daftar::broker {

class Fetcher;
class ShareSessions;
class Login;
struct Services;

// What the broker knows of a connection.
struct Peer {
  std::string address;          // The client's IP address.
  std::uint16_t port = 0;       // The client's port.
  std::string advertised_host;  // Where this client is told to find the broker.
  std::uint16_t advertised_port = 0;
  Executor* loop = nullptr;          // The connection's event loop.
  std::shared_ptr<Fetcher> fetcher;  // Made by its first fetch.
  std::shared_ptr<ShareSessions> share_sessions;

  std::vector<Mechanism> mechanisms;  // With any, it must log in by one of them.
  std::string certified_user;         // Whom its certificate names, if it showed one.
  std::shared_ptr<Login> login;       // The conversation makes these two; this one only if it must log in.
  std::shared_ptr<security::Access> access;
};

// One request, as its handler sees it. It lasts only until the handler returns.
//
// A handler has one of two shapes:
//   Response handle(Call&, const Request&);                 // answers at once
//   void handle(Call&, const Request&, Reply<Response>);    // may answer later
struct Call {
  Services& services;
  Peer& peer;
  std::int16_t version = 0;
  std::string_view client_id;
  Ticket ticket{};  // The reply is held until this is committed, and the latest change to topics or rights.

  security::Access& access() const { return *peer.access; }
  void hold_until(Ticket later) { ticket = std::max(ticket, later); }

  // Unwraps a state machine's answer, and holds the reply for it.
  template <class Answer>
  Answer take(replay::Held<Answer> held) {
    hold_until(held.ticket);
    return std::move(held.reply);
  }
};

// Call it exactly once, from any thread, even if the client has gone. The response leaves when the ticket is
// committed.
template <class Response>
using Reply = std::function<void(Response, Ticket)>;

}  // namespace daftar::broker
