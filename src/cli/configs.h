#pragma once

#include "context.h"
#include "daftar/client/admin.h"

// Showing and changing configs, which is the same for topics and groups.
namespace daftar::cli {

Table config_table(client::Cluster& cluster, const client::Resource& resource);

// `names`, and then the options that `alter` reads.
std::vector<Option> alter_options(Option names);
int alter(Context& context, const char* key, client::Resource (*resource)(std::string));

}  // namespace daftar::cli
