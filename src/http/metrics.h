#pragma once

#include "daftar/http/message.h"
#include "view.h"

namespace daftar::http {

// Every metric that the view allows. It may wait for the disk, but never for the journal, so it still answers
// when writes are stuck.
Response scrape(const View& view);

}  // namespace daftar::http
