#include "world/preemption.h"

#include <pthread.h>
#include <semaphore.h>

#include <array>
#include <thread>

#include "world/demand.h"

namespace daftar::sim::preemption {
namespace {

constexpr int kMostTriesForALock = 100'000;

thread_local bool is_aside = false;

// Only the thread that runs touches these.
Task hook_at_points;
Task work_aside;
std::array<sem_t, 2> turns;

void await_turn() {
  while (sem_wait(&turns.at(is_aside ? 1 : 0)) != 0) {
  }
}

void pass_turn() {
  sem_post(&turns.at(is_aside ? 0 : 1));
  await_turn();
}

void serve_aside() {
  is_aside = true;
  await_turn();
  for (;;) {
    work_aside();
    work_aside = nullptr;
    pass_turn();
  }
}

template <class Lock>
int take(Lock* lock, int (*try_to_take)(Lock*)) {
  point();
  for (int tries = 0; try_to_take(lock) != 0; ++tries) {
    demand(work_aside && tries < kMostTriesForALock, "the broker is in a deadlock");
    pass_turn();
  }
  return 0;
}

}  // namespace

void at_each_point(Task hook) {
  hook_at_points = std::move(hook);
  for (sem_t& turn : turns) sem_init(&turn, 0, 0);
  std::thread{serve_aside}.detach();
}

void point() {
  if (is_aside || !hook_at_points) return;
  work_aside ? pass_turn() : hook_at_points();
}

void run_aside(Task work) {
  work_aside = std::move(work);
  pass_turn();
}

void join() {
  while (work_aside) pass_turn();
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names.
extern "C" {
int __wrap_pthread_mutex_lock(pthread_mutex_t* lock) { return take(lock, pthread_mutex_trylock); }
int __wrap_pthread_rwlock_rdlock(pthread_rwlock_t* lock) { return take(lock, pthread_rwlock_tryrdlock); }
int __wrap_pthread_rwlock_wrlock(pthread_rwlock_t* lock) { return take(lock, pthread_rwlock_trywrlock); }
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace daftar::sim::preemption
