#pragma once

#include "classic_group.h"
#include "offset_table.h"
#include "records.h"

namespace daftar::group {

// All that is kept under one group id. Offsets stand apart from the membership, since they outlast it.
struct Group {
  // `id` must outlive the group.
  explicit Group(std::string_view id) : membership(id) {}

  std::string_view id() const { return membership.id(); }

  // Durable: only applying a record changes these.
  GroupSnapshot stored;
  OffsetTable offsets;

  ClassicGroup membership;
};

}  // namespace daftar::group
