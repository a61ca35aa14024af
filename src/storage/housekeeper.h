#pragma once

#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "checkpointer.h"
#include "journal_writer.h"
#include "log_table.h"

namespace daftar::storage {

// Decides when the background work of a store is due: freeing memory, checkpoints, removing dead files and
// measuring the volume. It also holds producers back while that work is behind. Any thread may call it.
class Housekeeper {
 public:
  Housekeeper(Context& context, LogTable& logs, JournalWriter& writer, Checkpointer& checkpointer)
      : context_(context), logs_(logs), writer_(writer), checkpointer_(checkpointer) {}

  void after_round(const Round& round);
  void after_checkpoint();

  bool congested() const;
  void when_clear(Executor& executor, Task task);

  void remove_soon();
  void measure_soon();
  void count_segments();
  void rest_if_idle() {
    if (!ticking_) rest();
  }

 private:
  enum class Keep : bool { kNothing, kFollowed };

  // Posts `work` to the workers, unless it is there already and has not started.
  void once(std::atomic<bool>& posted, void (Housekeeper::*work)());
  void start_due_work();
  std::size_t tail_budget() const;
  void write_behind();
  void free_memory(Keep keep);
  void remove_dead_files();
  void measure();
  void tick();
  void rest();
  void release_producers();

  Context& context_;
  LogTable& logs_;
  JournalWriter& writer_;
  Checkpointer& checkpointer_;

  std::atomic<std::size_t> busy_logs_ = 0;  // With a tail, when memory was last freed.
  std::atomic<bool> writing_behind_ = false;
  std::atomic<bool> removal_posted_ = false;
  std::atomic<bool> measure_posted_ = false;
  std::atomic<bool> ticking_ = false;
  std::atomic<bool> changed_since_tick_ = false;
  Instant measured_at_{};  // Only the journal's writer touches it.

  std::mutex mutex_;
  std::vector<std::pair<Executor*, Task>> held_back_;
};

}  // namespace daftar::storage
