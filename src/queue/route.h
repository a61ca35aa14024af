#pragma once

#include "cargo.h"
#include "daftar/config/server_config.h"
#include "parcel.h"

// What a route takes, and the copies that it makes.
namespace daftar::queue {

// Both are words between dots. In the pattern, `*` stands for one word and `#` for any number.
bool matches(std::string_view pattern, std::string_view text);
bool matches(const config::Route& route, const record::Record& record);

struct Copies {
  std::vector<Parcel> parcels;             // Checked as a producer's would be, and in the cargo's order.
  std::map<Offset, std::string> refusals;  // The jobs that the target will not have, and why.
};

Copies copy_for(const partition::Topic& target, const Cargo& cargo, std::int32_t source_partition,
                Timestamp now);

}  // namespace daftar::queue
