#include "daftar/group/repair.h"

#include <map>

#include "records.h"

namespace daftar::group {

std::set<ProducerId> discard_orphaned_offsets(replay::StateLog& log,
                                              const std::function<bool(ProducerId)>& is_ongoing) {
  std::map<Bytes, ProducerId> orphans;  // By key.
  log.replay([&](ByteView key, std::optional<ByteView> value) {
    const std::optional<Record> record = decode(key, value);
    const auto* staged = record ? std::get_if<StagedRecord>(&*record) : nullptr;
    if (staged == nullptr || is_ongoing(staged->producer)) return;
    if (value) {
      orphans[Bytes{key}] = staged->producer;
    } else {
      orphans.erase(Bytes{key});
    }
  });
  std::vector<replay::Entry> tombstones;
  std::set<ProducerId> producers;
  for (const auto& [key, producer] : orphans) {
    tombstones.push_back({key, std::nullopt});
    producers.insert(producer);
  }
  log.append(tombstones);
  return producers;
}

}  // namespace daftar::group
