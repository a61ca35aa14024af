#pragma once

#include "daftar/base/environment.h"

// Lets a task be stopped half-way while others run, and still leaves nothing to the operating system's
// scheduler: there are two threads, and exactly one runs at a time. The program is linked so that the
// broker's locks pass through here.
namespace daftar::sim::preemption {

// `hook` is called at each point that the main thread reaches while the other is idle.
void at_each_point(Task hook);

// Where a thread may lose the processor. Taking a lock is one without saying so.
void point();

// Runs `work`, which must not throw, on the other thread. If that needs a lock which this thread holds, the
// call returns early and the two take turns at each point.
void run_aside(Task work);

// Lets the other thread finish.
void join();

}  // namespace daftar::sim::preemption
