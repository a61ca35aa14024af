#pragma once

#include <deque>
#include <mutex>

#include "cargo.h"
#include "daftar/queue/queues.h"
#include "letter_book.h"
#include "parcel.h"
#include "workers.h"

namespace daftar::queue {

// What all the queues share.
struct Common {
  Surroundings outside;
  std::unique_ptr<replay::StateLog> log;
  Pages pages;
  std::atomic<std::int64_t> sessions = 0;
  std::atomic<std::size_t> overdraft = 0;  // The bytes of letters since the volume filled.
  std::atomic<bool> stopping = false;
};

// One share group's jobs, or one route's: a route is a queue whose only worker is the broker. Any thread may
// call it.
//
// All state changes under one lock, and what has changed is appended to the state log before anything that
// shows it leaves. Reading and building batches are chores, which run without the lock and then take it to
// commit. Lock order: the queue, a log, the journal.
class Queue : public std::enable_shared_from_this<Queue> {
 public:
  Queue(Common& common, Owner owner);
  ~Queue();

  // Before any other call.
  void load(const Slots& slots);
  // A route's queue does nothing, and holds nothing, while it has none.
  void set_route(std::optional<config::Route> route);

  // These are as in Queues.
  Ticket open(const partition::Topic& topic);
  void topic_grew(const partition::Topic& topic);
  Ticket forget_topic(const TopicId& topic);
  Ticket seek(const partition::Topic& topic, std::int32_t partition, Offset start);
  Ticket retire();

  Result<> visit(Visit& visit);
  Ticket settle();
  void take(std::string_view member, Appetite appetite, OnDelivery deliver);
  void see(std::string_view member, ConnectionId connection);
  bool holds_jobs(std::string_view member);
  void disconnect(std::string_view member, ConnectionId connection);

  replay::Held<std::int64_t> redrive();
  replay::Held<std::int64_t> purge();
  std::vector<std::string> dead_letter_topics();
  replay::Held<Status> status();
  Offset hold(const PartitionId& partition, Offset proposed);

 private:
  class Watch;
  using Lock = std::scoped_lock<std::mutex>;
  using RoutePtr = std::shared_ptr<const config::Route>;
  // False, with nothing changed, if it would have to wait for the disk and may not.
  using Chore = std::function<bool(storage::Wait)>;
  enum class Shipment { kCopies, kLetters, kNotices };  // A notice is a letter without its record.
  struct Burial {
    Errand errand;
    std::string topic;
    bool named = false;  // By someone who may write to it, as opposed to by default.
    bool copies_record = true;
    std::map<Offset, std::string> refusals;
  };
  struct Step {
    std::vector<Grant> grants;
    Ticket ticket{};
    Chore chore;
  };

  Now now() const;
  std::string title() const;
  bool dormant() const { return owner_.kind == Owner::Kind::kRoute && !route_; }
  partition::Isolation isolation() const {
    return partition::Isolation{config_.share_isolation == config::IsolationLevel::kReadCommitted};
  }

  // queue.cpp: the loop. These six are called without the lock.
  void advance(storage::Wait wait, Chore begun = {});
  Step step(bool takes_chore, bool patient);
  void advance_soon();
  void hear_of(const PartitionId& partition);
  void deliver(const std::shared_ptr<Grant>& grant, Ticket ticket, storage::Wait wait);
  void take_back(const LanePtr& lane, const Cargo& cargo);
  // The rest with it.
  void follow_config(Timestamp now);
  void tend(const Now& now);
  Ticket save();
  void add_chore(Chore chore);
  void end_chore();
  Task resuming(Task resume);
  void rest(Task resume);
  void set_timer(const Now& now);
  void count_sessions();

  // queue_lanes.cpp
  std::optional<std::int32_t> first_new_partition(const partition::Topic& topic) const;
  bool start_lanes(const partition::Topic& topic, std::int32_t first, const config::OffsetReset& reset);
  void start_lane(const partition::Topic& topic, std::int32_t partition, const config::OffsetReset& reset);
  LanePtr add_lane(const partition::Topic& topic, std::int32_t partition, Offset start);
  void remove_lane(const LanePtr& lane);
  bool follow_log(const LanePtr& lane);
  void plan_reading(const LanePtr& lane);
  bool read_ahead(const LanePtr& lane, const Pages::Wanted& wanted, std::size_t most, const RoutePtr& route,
                  storage::Wait wait);

  void put_off(const LanePtr& lane, bool Lane::* under_way, const Refusal& why);

  // queue_moves.cpp
  void plan_burial(const LanePtr& lane);
  void plan_forwarding(const LanePtr& lane);
  bool bury(const Burial& burial, storage::Wait wait);
  bool forward(const Errand& errand, const config::Route& route, storage::Wait wait);
  std::string dead_letter_topic() const;
  Result<> ship(const partition::Topic& target, std::span<const Parcel> parcels, Shipment kind);
  bool has_room_for(std::size_t bytes, Shipment kind);
  void finish_moved(Lane& lane, const Cargo& cargo, const std::map<Offset, std::string>& refusals);

  // queue_letters.cpp
  std::int64_t follow_letters();
  void plan_redrives();
  bool redrive_next(const PartitionId& partition, LetterBook::Run run, storage::Wait wait);
  Offset revive(const Page& page, const partition::Topic& topic, std::int32_t index, LetterBook::Run run);
  bool has_room_for_redriven() const;
  Offset first_letter_in_use(const PartitionId& partition, Offset otherwise);

  // queue_reports.cpp
  Offset scout(const LanePtr& lane, Offset from, Offset limit, Timestamp now);

  Common& common_;
  const Owner owner_;

  // Logs call for this with their own locks held, so it has one of its own.
  struct News {
    std::vector<PartitionId> partitions;
    bool posted = false;
  };
  Guarded<News> news_;

  std::mutex mutex_;
  std::shared_ptr<const config::GroupConfig> followed_;  // What `config_` was copied from.
  config::GroupConfig config_;                           // Lanes and workers refer to it.
  RoutePtr route_;
  Lanes lanes_{config_};
  Workers workers_{lanes_, config_};
  std::map<PartitionId, LetterBook> books_;
  std::set<PartitionId> starting_;  // Lanes whose start is being looked up.
  Changes changes_;
  Ticket ticket_{};
  std::deque<Chore> chores_;
  std::size_t chores_unfinished_ = 0;
  Instant timer_ = Instant::max();
  std::size_t counted_sessions_ = 0;
  std::string trouble_;  // The latest that was logged.
  bool retired_ = false;
};

}  // namespace daftar::queue
