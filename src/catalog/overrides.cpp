#include "daftar/catalog/catalog.h"
#include "daftar/config/text.h"
#include "log_overrides.h"
#include "rules.h"

// The catalog's calls on the overrides of the broker and of groups.
namespace daftar::catalog {
namespace {

using config::Properties;

// A resource's overrides before and after an alteration.
struct Outcome {
  Properties before;
  Result<Properties> after;
  bool stored = false;
};

template <class Record>
replay::Decision<State::Record, Outcome> store_if_changed(std::string_view name, Outcome outcome, Mode mode) {
  std::vector<State::Record> records;
  outcome.stored = mode == Mode::kApply && outcome.after && *outcome.after != outcome.before;
  if (outcome.stored) records.emplace_back(Record{std::string{name}, *outcome.after});
  return {std::move(records), std::move(outcome)};
}

Result<> report(std::string_view owner, const Outcome& outcome, config::FindSetting find) {
  if (!outcome.after) return refusal_of(outcome.after);
  if (outcome.stored) log_overrides(owner, outcome.before, *outcome.after, find);
  return {};
}

}  // namespace

Result<> Catalog::alter_broker(config::Reach reach, const config::Alteration& alteration, Mode mode) {
  const std::string name = reach == config::Reach::kNode ? std::to_string(broker_config()->node_id) : "";
  const auto decide = [&](const State& state) {
    Outcome outcome{state.broker_overrides(name),
                    plan_broker_overrides(*in_force_.at_start(), *broker_layers(), reach, alteration)};
    return store_if_changed<BrokerOverrides>(name, std::move(outcome), mode);
  };
  const auto then = [&](const State& state, const Outcome& outcome) {
    if (outcome.stored) follow_broker(state);
  };
  return report(name.empty() ? "all brokers" : fmt::format("broker {}", name),
                runtime_.write(decide, then).reply, config::find_broker_setting);
}

Result<> Catalog::alter_group(std::string_view name, const config::Alteration& alteration, Mode mode) {
  if (name.empty()) return refuse(ErrorCode::kInvalidRequest, "the group has no name");
  const auto decide = [&](const State& state) {
    Outcome outcome{state.group_overrides(name)};
    outcome.after = config::edited(outcome.before, alteration, config::find_group_setting)
                        .and_then([&](const Properties& overrides) {
                          return config::check_group_overrides(*broker_config(), overrides);
                        });
    const bool adds = outcome.before.empty() && outcome.after && !outcome.after->empty();
    if (adds && std::ssize(state.groups()) >= broker_config()->max_groups) {
      outcome.after = refuse(ErrorCode::kPolicyViolation,
                             "{} groups have settings, which is all that daftar.max.groups allows",
                             state.groups().size());
    }
    return store_if_changed<GroupOverrides>(name, std::move(outcome), mode);
  };
  const auto then = [&](const State&, const Outcome& outcome) {
    if (outcome.stored) in_force_.follow_group({std::string{name}, *outcome.after});
  };
  return report(fmt::format("group {}", config::quote(name)), runtime_.write(decide, then).reply,
                config::find_group_setting);
}

void Catalog::declare(const config::DeclaredGroup& declared) {
  config::Alteration alteration;
  for (const auto& [key, value] : declared.config) alteration.edits.push_back({.key = key, .value = value});
  if (alter_group(declared.name, alteration)) return;
  // Only what clients have set can stand in the way of a file that was checked, and the file wins.
  alteration.replaces_all = true;
  if (const Result<> alone = alter_group(declared.name, alteration); !alone) {
    logging::error("the declaration of the group {} is skipped: {}", config::quote(declared.name),
                   alone.error().message);
  }
}

Properties Catalog::group_overrides(std::string_view name) const {
  return runtime_.read([&](const State& state) { return state.group_overrides(name); }).reply;
}

std::vector<std::string> Catalog::configured_groups() const {
  const auto list = [](const State& state) {
    std::vector<std::string> names;
    names.reserve(state.groups().size());
    for (const auto& [name, overrides] : state.groups()) names.push_back(name);
    return names;
  };
  return runtime_.read(list).reply;
}

}  // namespace daftar::catalog
