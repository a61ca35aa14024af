#pragma once

#include <list>
#include <string>

#include "world/host.h"
#include "world/story.h"

namespace daftar::sim {

// What every client shares. A run is a storm of faults, and then a calm in which all work must get done.
class World {
 public:
  struct Pause : std::suspend_always {
    void await_suspend(std::coroutine_handle<> story) const { clients.post_after(duration, story); }
    Executor& clients;
    Millis duration;
  };

  World(std::uint64_t seed, Tally& counts) : dice(seed), tally(counts) {}

  bool is_stormy() const { return stormy_; }
  void calm_down() { stormy_ = false; }
  Scheduler& clock() { return host.scheduler; }
  Moment moment() { return host.scheduler.moment(); }
  // For up to that long.
  Pause pause(Millis most) { return sleep(dice.up_to(most)); }
  Pause sleep(Millis duration) { return {{}, host.scheduler.clients(), duration}; }

  void spawn(std::string name, Story<> story) {
    Story<>& kept = stories_.emplace_back(std::move(name), std::move(story)).second;
    host.scheduler.clients().post([&kept] { kept.begin(); });
  }
  // One that goes on to the end of the run.
  void spawn(Story<> story) { spawn("", std::move(story)); }
  // The name of a story that has one and is not done, or nothing.
  std::string_view unfinished() const {
    for (const auto& [name, story] : stories_) {
      if (!name.empty() && !story.done()) return name;
    }
    return {};
  }

  Dice dice;
  Tally& tally;
  Host host{dice, tally};
  const int lossy_permille = dice.one_of({0, 5, 30});

 private:
  bool stormy_ = true;
  std::list<std::pair<std::string, Story<>>> stories_;
};

}  // namespace daftar::sim
