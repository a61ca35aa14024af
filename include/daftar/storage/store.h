#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "daftar/storage/log.h"

namespace daftar::storage {

// The data directory cannot be used as it is. The message says why; nothing has been deleted.
class CannotOpen : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The same, where `daftar log repair` would help. The message says so after naming the damage.
class NeedsRepair : public CannotOpen {
 public:
  explicit NeedsRepair(std::string_view damage);
};

// While a file of this name is in the data directory, deletions are held.
inline constexpr const char* kHoldFile = "retention.hold";

using OnCheckpoint = std::function<void(bool stored)>;
using MakeDerived = std::function<std::unique_ptr<Derived>()>;

// All the logs in one data directory, and the journal that commits them. Any thread may call it, and only the
// constructor and the calls that say so wait for the disk. Its executors must stop before it is destroyed.
class Store {
 public:
  // Formats an empty directory, or recovers from whatever a crash left.
  Store(const Environment& environment, FileSystem& file_system, const StoreLimits& limits,
        MakeDerived make_derived);
  ~Store();

  LogPtr find(const LogId& id) const;
  std::vector<LogPtr> logs() const;
  // No live log may have that name.
  LogPtr create(const LogId& id, const std::string& name);
  Ticket drop(Log& log);

  Journal& journal() { return context_.journal; }
  Journal::Together together() { return Journal::Together{context_.journal}; }
  bool committed(Ticket ticket) const { return context_.journal.committed(ticket); }
  void after(Ticket ticket, Executor& executor, Task task) {
    context_.journal.after(ticket, executor, std::move(task));
  }

  // The most that the data directory may hold; 0, as at first, for no limit.
  void limit_disk(std::uint64_t bytes);
  // Whether the volume, and that limit, can take this many bytes of clients' records.
  bool has_room_for_records(std::size_t bytes);
  // Whether the records last refused, or else any at all, would find no room now.
  bool full() const;
  // Whether it can take offset commits, which go on when records no longer fit, but leave room for deletions.
  bool has_room_for_state() const;
  // The volume as last measured. Asking has it measured again soon.
  VolumeSpace volume();
  // Whether a repair has lost state that may have been keeping records, so that none may be deleted until the
  // operator says so. It may wait for the disk.
  bool deletions_held();
  // Whether producers must wait for the disk to catch up, which `when_clear` does.
  bool congested() const;
  void when_clear(Executor& executor, Task task);

  // Posts `done` to the workers when all that was appended before this call is checkpointed, or that has
  // failed for want of space.
  void checkpoint(OnCheckpoint done);
  // If nothing has been written lately, frees the memory and descriptors that reading has taken. It waits for
  // the disk.
  void rest_if_idle();
  // Makes long background work give up, and then takes a last checkpoint.
  void close(OnCheckpoint done);
  // After `close`, with the executors stopped: gives the journal's room back.
  void shrink();

 private:
  struct Parts;

  Context context_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace daftar::storage
