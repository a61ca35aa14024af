#include "daftar/server/server.h"

#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <future>

#include "daftar/base/log.h"
#include "daftar/broker/broker.h"
#include "daftar/catalog/catalog.h"
#include "daftar/group/coordinator.h"
#include "daftar/http/service.h"
#include "daftar/net/lane.h"
#include "daftar/net/listeners.h"
#include "daftar/queue/queues.h"
#include "daftar/security/security.h"
#include "daftar/storage/posix_file_system.h"
#include "daftar/storage/store.h"
#include "host.h"
#include "reload.h"

namespace daftar::server {
namespace {

// They wait on the disk and not on the CPU, so their number does not follow the cores.
constexpr int kWorkers = 12;
// A stop that has not finished its checkpoint by then loses nothing by going: the journal has it all.
constexpr std::chrono::seconds kLongestStop{8};

// Storage gets its share of descriptors first, so that no crowd of clients can stop a checkpoint.
struct DescriptorShares {
  static constexpr std::size_t kForALoop = 3;
  static constexpr std::size_t kForTheRest = 58;

  DescriptorShares(std::size_t limit, std::size_t loops)
      : segments(std::clamp<std::size_t>(limit / 8, 4, 4096)),
        http(std::clamp<std::size_t>(limit / 32, 8, 64)),
        connections(limit - std::min(limit - 1, 2 * segments + http + kForALoop * loops + kForTheRest)) {}

  std::size_t segments;  // Each may take two.
  std::size_t http;
  std::size_t connections;
};

// The other half is for what the broker knows of its partitions, groups and connections, and for the kernel.
std::size_t memory_budget(const config::BrokerConfig& config) {
  if (config.memory_bytes >= 0) return static_cast<std::size_t>(config.memory_bytes);
  return std::min(memory_allowed() / 2, MemoryBudget::kMostByDefault);
}

class Executors {
 public:
  explicit Executors(int loops) {
    for (int i = 0; i < loops; ++i) threads_.push_back(std::make_unique<net::Threads>("daftar-loop", 1));
    for (const auto& loop : threads_) loops_.push_back(loop.get());
    journal_ =
        threads_.emplace_back(std::make_unique<net::Threads>("daftar-journal", 1, loops_.front())).get();
    journal_->prefer_short_turns();
    lane_ = std::make_unique<net::Lane>(*journal_);
    for (net::Threads* loop : loops_) {
      loop->prefer_short_turns();
      loop->after_each_task([this, loop] { lane_->visit(*loop); });
    }
    workers_ =
        threads_.emplace_back(std::make_unique<net::Threads>("daftar-worker", kWorkers, loops_.front()))
            .get();
  }

  // The first loop goes first, since its pending accepts hold sockets of the others.
  ~Executors() {
    stop();
    for (auto& each : threads_) each.reset();
  }

  const std::vector<net::Threads*>& loops() const { return loops_; }
  Environment environment(Clock& clock, Random& random) const {
    return {clock, random, *loops_.front(), *lane_, *workers_};
  }
  void start(const storage::Journal& journal) const {
    lane_->lend_to_loops_while([&journal] { return journal.promises_quick_round(); });
    for (const auto& each : threads_) each->start();
  }
  void stop() const {
    for (const auto& each : threads_) each->stop();
  }

 private:
  std::vector<std::unique_ptr<net::Threads>> threads_;
  std::vector<net::Threads*> loops_;
  net::Threads* journal_;
  net::Threads* workers_;
  std::unique_ptr<net::Lane> lane_;
};

// Blocked in every thread and taken with sigwait, which also works as PID 1, where no default action does.
sigset_t block_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::ignore = std::signal(SIGPIPE, SIG_IGN);  // A closed log pipe is no reason to die.
  return signals;
}

class Server {
 public:
  Server(const config::ServerConfig& config, int loops)
      : descriptors_(claim_descriptors(), static_cast<std::size_t>(loops)),
        file_system_(config.data_dir),
        executors_(loops),
        listeners_(config.listeners, executors_.loops(), descriptors_.connections),
        http_(config, clock_, descriptors_.http) {
    const std::size_t memory = memory_budget(config.broker);
    logging::info("the memory budget is {} MiB", memory / kMiB);
    limit_spare_buffers(MemoryBudget::spares_of(memory));
    broker_.emplace(config, executors_.environment(clock_, random_), file_system_,
                    storage::StoreLimits{.open_files = descriptors_.segments}, memory);
    executors_.start(broker_->services().store.journal());
    listeners_.serve(broker_->services());
  }

  ~Server() { executors_.stop(); }

  // All that a reload changes.
  void follow(Reloader& reloader) {
    reloader.add([this](const auto&, const config::ServerConfig& next) { return broker_->prepare(next); });
    reloader.add(
        [this](const auto&, const config::ServerConfig& next) { return listeners_.prepare(next.listeners); });
    reloader.add([this](const auto&, const config::ServerConfig& next) { return http_.prepare(next.http); });
  }

  // Returns when what starting or reloading changed, such as the declared topics, is durable.
  void await_ready() {
    broker::Services& services = broker_->services();
    const auto ready = std::make_shared<std::promise<void>>();
    services.store.after(std::max(services.catalog.ticket(), services.security.ticket()),
                         services.environment.timers, [ready] { ready->set_value(); });
    ready->get_future().wait_for(kLongestStop);
  }

  void report_ready() { http_.serve(broker_->services()); }

  void stop() {
    http_.drain();
    broker_->services().queues.stop();
    listeners_.drain();
    broker_->services().groups.stop();
    storage::Store& store = broker_->services().store;
    const auto closed = std::make_shared<std::promise<bool>>();
    store.close([closed](bool stored) { closed->set_value(stored); });
    auto result = closed->get_future();
    const bool stored = result.wait_for(kLongestStop) == std::future_status::ready && result.get();
    executors_.stop();
    if (stored) return store.shrink();
    logging::warn("the last checkpoint did not finish; the next start recovers from the journal");
  }

 private:
  SystemClock clock_;
  SystemRandom random_;
  DescriptorShares descriptors_;
  storage::PosixFileSystem file_system_;
  std::optional<broker::Broker> broker_;  // Outlives the executors, whose dropped tasks hold its logs.
  Executors executors_;
  net::Listeners listeners_;
  http::Service http_;
};

}  // namespace

int serve(const config::Sources& sources, const config::ServerConfig& config) {
  logging::set_level(config.broker.log_level);
  keep_heaps_small();
  const sigset_t signals = block_signals();
  try {
    Server server{config, config.broker.event_loops > 0 ? config.broker.event_loops : cores_allowed()};
    Reloader reloader{sources, config};
    server.follow(reloader);
    server.await_ready();
    server.report_ready();
    Buffer::release_spares();
    logging::info("daftar {} is ready, with its data in {}", DAFTAR_VERSION, config.data_dir);
    int signal = 0;
    while (sigwait(&signals, &signal) == 0 && signal == SIGHUP) {
      if (!reloader.reload()) continue;
      server.await_ready();
      logging::info("reloaded {}", *sources.file);
    }
    logging::info("stopping on {}", signal == SIGTERM ? "SIGTERM" : "SIGINT");
    server.stop();
  } catch (const storage::CannotOpen& error) {
    logging::error("cannot use the data directory {}: {}", config.data_dir, error.what());
    return EXIT_FAILURE;
  } catch (const std::exception& error) {
    logging::error("{}", error.what());
    return EXIT_FAILURE;
  }
  logging::info("stopped");
  return EXIT_SUCCESS;
}

}  // namespace daftar::server
