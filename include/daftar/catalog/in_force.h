#pragma once

#include <map>
#include <memory>
#include <string>

#include "daftar/base/guarded.h"
#include "daftar/catalog/state.h"
#include "daftar/config/resolve.h"

namespace daftar::catalog {

// What the settings of the broker and of groups come to. It is kept apart from the State, so that the many
// requests that read it wait for no change to the catalog. Any thread may read it.
class InForce {
 public:
  explicit InForce(const config::ServerConfig& config);

  // Without what clients have set.
  std::shared_ptr<const config::BrokerConfig> at_start() const { return values_.lock()->at_start; }
  std::shared_ptr<const config::BrokerConfig> broker() const { return values_.lock()->broker; }
  std::shared_ptr<const config::Layers> layers() const { return values_.lock()->layers; }
  std::shared_ptr<const config::GroupConfig> group(std::string_view name) const;

  // Takes other settings from the file, which count from the next `follow_broker`.
  void start_from(const config::ServerConfig& config);
  // These are called under the catalog's lock, once the state has changed.
  void follow_broker(const State& state);
  void follow_group(const GroupOverrides& group);

 private:
  struct Values {
    std::shared_ptr<const config::BrokerConfig> at_start;
    std::shared_ptr<const config::BrokerConfig> broker;
    std::shared_ptr<const config::Layers> layers;
    // Those with overrides.
    std::map<std::string, std::shared_ptr<const config::GroupConfig>, std::less<>> groups;
  };

  Guarded<Values> values_;
};

}  // namespace daftar::catalog
