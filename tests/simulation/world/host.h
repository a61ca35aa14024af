#pragma once

#include <memory>
#include <vector>

#include "daftar/broker/broker.h"
#include "support/simulated_disk.h"
#include "world/scheduler.h"

namespace daftar::sim {

class Connection;

// The machine: one disk, and a broker's process that is started again whenever it ends.
class Host {
 public:
  Host(Dice& dice, Tally& tally);
  ~Host();

  // Runs one task of the broker's or a client's.
  void step();

  bool is_up() const { return broker_ && !stopping_ && !disk.has_failed(); }
  // One that is closed from the start, unless the broker is up.
  std::shared_ptr<Connection> connect(int loop);

  // Each ends the process at its next chance. A crash is a kill or a power cut.
  void crash();
  void cut_power();
  void stop_cleanly();

  testing::SimulatedDisk disk;
  Scheduler scheduler;
  config::ServerConfig config;
  Task before_start = [] {};
  Task after_power_cut = [] {};
  bool short_of_descriptors = false;

 private:
  void start();
  void judge_exit(const std::exception& cause) const;
  void close_connections();
  void finish_stop(bool stored);
  void end_process(bool power_too);

  Dice& dice_;
  Tally& tally_;
  std::unique_ptr<broker::Broker> broker_;
  std::vector<std::shared_ptr<Connection>> connections_;
  bool stopping_ = false;
  bool power_goes_ = false;
  bool has_started_ = false;
};

}  // namespace daftar::sim
