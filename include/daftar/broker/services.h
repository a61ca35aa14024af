#pragma once

#include <string>

#include "daftar/base/environment.h"
#include "daftar/base/memory_budget.h"

namespace daftar::catalog {
class Catalog;
}
namespace daftar::group {
class Coordinator;
}
namespace daftar::partition {
class Topics;
}  // namespace daftar::partition
namespace daftar::queue {
class Queues;
}
namespace daftar::security {
class Security;
}
namespace daftar::storage {
class Store;
}
namespace daftar::txn {
class Coordinator;
}

namespace daftar::broker {

class Lag;

// What handlers delegate to. All of it outlives every call, and any thread may use it.
struct Services {
  Environment environment;
  storage::Store& store;
  partition::Topics& topics;
  catalog::Catalog& catalog;  // Also the source of the broker's settings: `catalog.broker_config()`.
  security::Security& security;
  group::Coordinator& groups;
  txn::Coordinator& transactions;
  queue::Queues& queues;
  Lag& lag;
  MemoryBudget& memory;
  std::string data_dir;  // An absolute path.
};

}  // namespace daftar::broker
