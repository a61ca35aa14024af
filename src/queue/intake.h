#pragma once

#include "daftar/config/server_config.h"
#include "pages.h"

namespace daftar::queue {

struct Arrivals {
  std::vector<Job> jobs;
  Offset end{};  // They are all the jobs before this.
};

// What a record's headers make of it.
Job job_of(const Page::Line& line, Timestamp arrived);

// Up to `most` jobs from an offset on. A route, if there is one, takes only the records that match.
Arrivals jobs_in(const Page& page, const Pages::Wanted& from, std::size_t most, const config::Route* route);

}  // namespace daftar::queue
