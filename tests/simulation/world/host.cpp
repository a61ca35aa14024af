#include "world/host.h"

#include <utility>

#include "daftar/base/log.h"
#include "daftar/group/coordinator.h"
#include "daftar/queue/queues.h"
#include "daftar/storage/store.h"
#include "support/tiny_limits.h"
#include "world/connection.h"
#include "world/demand.h"
#include "world/preemption.h"

namespace daftar::sim {
namespace {

using Operation = testing::SimulatedDisk::Operation;

constexpr Millis kLongestStop{3'000};

}  // namespace

Host::Host(Dice& dice, Tally& tally)
    : disk(dice.next()), scheduler(dice, tally, [this] { disk.fail_now(); }), dice_(dice), tally_(tally) {
  disk.on_wait(preemption::point);
  scheduler.supervisor().post([this] { start(); });
}

Host::~Host() = default;

void Host::start() {
  logging::info("sim: starting");
  before_start();
  disk.set_out_of_descriptors(short_of_descriptors);
  broker_ = std::make_unique<broker::Broker>(config, scheduler.environment(), disk, testing::kTinyLimits);
  has_started_ = true;
}

void Host::step() {
  try {
    scheduler.step();
    demand(disk.refused(Operation::kSync) == 0, "the broker went on after a failed sync");
    if (!disk.has_failed()) return;
  } catch (const testing::PowerCut&) {
    tally_.count(Event::kDeathInRecovery, broker_ ? 0 : 1);
  } catch (const std::exception& cause) {
    logging::info("sim: the broker exits: {}", cause.what());
    judge_exit(cause);
  }
  const bool power_too = std::exchange(power_goes_, false) || !dice_.one_in(4);
  tally_.count(power_too ? Event::kPowerCut : Event::kKill);
  end_process(power_too);
}

// A shortage is no reason to exit, though it can keep a broker from starting.
void Host::judge_exit(const std::exception& cause) const {
  const bool disk_erred = disk.refused(Operation::kWrite) + disk.refused(Operation::kSync) > 0;
  const bool could_not_start =
      !broker_ && (short_of_descriptors || !has_started_ || disk.refused(Operation::kRead) > 0);
  demand(disk_erred || could_not_start, "the broker exited: {}", cause.what());
}

std::shared_ptr<Connection> Host::connect(int loop) {
  auto connection = std::make_shared<Connection>(*this, scheduler.loop(loop), tally_);
  if (!is_up()) return connection;
  connection->open(broker_->services());
  std::erase_if(connections_, [](const auto& each) { return each->is_finished(); });
  return connections_.emplace_back(std::move(connection));
}

void Host::crash() {
  if (broker_) disk.fail_now();
}

void Host::cut_power() {
  power_goes_ = true;
  crash();
}

// The steps of the server's own stop.
void Host::stop_cleanly() {
  scheduler.supervisor().post([this] {
    if (!is_up()) return;
    logging::info("sim: stopping");
    stopping_ = true;
    broker::Services& services = broker_->services();
    services.queues.stop();
    close_connections();
    services.groups.stop();
    const auto finish = [this, life = scheduler.moment().life](bool stored, Millis delay) {
      scheduler.supervisor().post_after(delay, [this, life, stored] {
        if (life == scheduler.moment().life) finish_stop(stored);
      });
    };
    services.store.close([finish](bool stored) { finish(stored, {}); });
    finish(false, kLongestStop);
  });
}

void Host::finish_stop(bool stored) {
  scheduler.drop_broker_tasks();
  if (stored) broker_->services().store.shrink();
  tally_.count(Event::kCleanStop);
  end_process(dice_.one_in(2));
}

void Host::close_connections() {
  for (const auto& connection : std::exchange(connections_, {})) connection->destroy();
}

void Host::end_process(bool power_too) {
  logging::info("sim: {}", power_too ? "the power is cut" : "the process is gone");
  tally_.count(Event::kFailedWrite, disk.refused(Operation::kWrite));
  tally_.count(Event::kFailedSync, disk.refused(Operation::kSync));
  // The kernel forgets what it failed to sync, as a power cut would.
  const bool forgets = power_too || disk.refused(Operation::kSync) > 0;
  disk.fail_now();
  close_connections();
  scheduler.drop_broker_tasks();
  broker_.reset();
  scheduler.drop_broker_tasks();
  scheduler.end_life();
  stopping_ = false;
  power_too ? disk.cut_power() : disk.revive();
  if (forgets) after_power_cut();
  scheduler.supervisor().post_after(dice_.up_to(Millis{dice_.one_of({20, 20, 200, 200, 3'000})}),
                                    [this] { start(); });
}

}  // namespace daftar::sim
