#pragma once

#include <vector>

#include "command.h"
#include "daftar/cli/cli.h"
#include "daftar/config/load.h"

// Each file describes the commands that it carries out.
namespace daftar::cli {

using Commands = std::vector<Command>;

Commands serve_commands();
Commands health_commands();
Commands topic_commands();
Commands topic_change_commands();
Commands produce_commands();
Commands consume_commands();
Commands group_commands();
Commands seek_commands();
Commands queue_commands();
Commands work_commands();
Commands user_commands();
Commands acl_commands();
Commands bench_commands();
Commands log_commands();
Commands log_dump_commands();
Commands config_commands();
Commands completion_commands();

int serve(const config::Sources& sources);
int check_config(const Invocation& invocation, const config::Sources& sources, bool json);

}  // namespace daftar::cli
