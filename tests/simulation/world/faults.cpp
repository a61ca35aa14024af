#include "world/faults.h"

#include <vector>

#include "daftar/base/log.h"

namespace daftar::sim {
namespace {

using Operation = testing::SimulatedDisk::Operation;

constexpr std::uint64_t kRoomy = 64 * kMiB;

void crash_now(World& world) { world.host.crash(); }
void stop_cleanly(World& world) { world.host.stop_cleanly(); }

void crash_in_a_disk_operation(World& world) {
  world.host.disk.fail_after(1 + world.dice.below(world.dice.one_of({4, 40, 200})));
}

void crash_between_rounds(World& world) {
  world.clock().ambush([&world] { world.host.crash(); });
}

void fail_a_read(World& world) { world.host.disk.refuse_after(Operation::kRead, 1 + world.dice.below(20)); }
void fail_a_write(World& world) { world.host.disk.refuse_after(Operation::kWrite, 1 + world.dice.below(60)); }

// A file system that allocates late reports a full volume here.
void fail_a_sync(World& world) {
  const std::errc error = world.dice.one_of({std::errc::io_error, std::errc::no_space_on_device});
  world.host.disk.refuse_after(Operation::kSync, 1 + world.dice.below(60), error);
}

void set_descriptors_short(World& world, bool short_of_them) {
  world.host.short_of_descriptors = short_of_them;
  world.host.disk.set_out_of_descriptors(short_of_them);
}

void take_all_descriptors(World& world) {
  set_descriptors_short(world, true);
  world.clock().clients().post_after(world.dice.up_to(Millis{1'500}),
                                     [&world] { set_descriptors_short(world, false); });
}

// Another program takes all the space, or all but a little.
void fill_the_disk(World& world) {
  testing::SimulatedDisk& disk = world.host.disk;
  disk.set_capacity(disk.used() + (world.dice.one_in(2) ? 0 : world.dice.below(4 * kMiB)));
  world.clock().clients().post_after(world.dice.up_to(Millis{2'500}), [&disk] { disk.set_capacity(kRoomy); });
}

void set_the_clock(World& world) {
  const int reach = world.dice.one_of({500, 5'000, 20'000});
  world.clock().set_wall(world.clock().wall() + world.dice.below(reach) - reach / 3);
  world.tally.count(Event::kClockJump);
}

void stall_a_thread(World& world) {
  world.clock().stall_a_thread(world.dice.up_to(Millis{world.dice.one_of({30, 300, 2'000})}));
}

struct Fault {
  std::string_view name;
  void (*cause)(World&);
  bool can_befall_recovery = false;
};

constexpr std::array kFaults{Fault{"a crash", crash_now},
                             Fault{"a crash in a disk operation", crash_in_a_disk_operation, true},
                             Fault{"a crash between rounds", crash_between_rounds},
                             Fault{"a clean stop", stop_cleanly},
                             Fault{"a failed read", fail_a_read, true},
                             Fault{"a failed write", fail_a_write, true},
                             Fault{"a failed sync", fail_a_sync, true},
                             Fault{"no descriptors", take_all_descriptors},
                             Fault{"a full disk", fill_the_disk},
                             Fault{"a clock jump", set_the_clock},
                             Fault{"a stalled thread", stall_a_thread}};

void cause(World& world, const Fault& fault) {
  logging::info("sim: {} at {} ms", fault.name, world.clock().now().time_since_epoch().count());
  fault.cause(world);
}

void put_right(World& world) {
  world.host.before_start = [] {};
  world.host.disk.call_off_failures();
  world.host.disk.set_capacity(kRoomy);
  set_descriptors_short(world, false);
  world.clock().ambush(nullptr);
  world.clock().set_wall(world.clock().highest_wall());
  world.calm_down();
}

std::vector<Fault> choose_faults(Dice& dice) {
  std::vector<Fault> chosen{kFaults[1]};
  for (const Fault& fault : kFaults) chosen.insert(chosen.end(), dice.one_of({0, 0, 1, 2}), fault);
  return chosen;
}

}  // namespace

Story<> cause_faults(World& world, Millis storm) {
  const std::vector<Fault> faults = choose_faults(world.dice);
  const Millis longest_lull{world.dice.one_of({500, 1'200, 3'000})};
  world.host.disk.set_capacity(kRoomy);
  world.host.before_start = [&] {
    if (const Fault& fault = world.dice.among(faults); fault.can_befall_recovery) cause(world, fault);
  };
  while (world.clock().now() < Instant{storm}) {
    if (world.host.is_up()) cause(world, world.dice.among(faults));
    co_await world.pause(longest_lull);
  }
  put_right(world);
}

}  // namespace daftar::sim
