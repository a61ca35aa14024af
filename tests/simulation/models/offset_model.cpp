#include "models/offset_model.h"

#include "world/demand.h"

namespace daftar::sim {

void OffsetModel::read(Offset value, const Moment& asked, const Moment& answered, std::string_view whose) {
  Moment latest;  // The last start of a write that was over before the read began.
  for (const Write& each : writes_) {
    if (each.answered < asked.tick && each.asked.tick > latest.tick) latest = each.asked;
  }
  const auto explains = [&](const Write& each) {
    return each.value == value && !each.refused && each.answered >= latest.tick &&
           each.asked.life >= latest.life;
  };
  demand(std::ranges::any_of(writes_, explains),
         "the offset of {} is {}, which was never committed or was replaced", whose, raw(value));
  write(value, asked).answered = answered.tick;  // What has been read binds the broker too.
}

}  // namespace daftar::sim
