#pragma once

#include <map>
#include <string>
#include <vector>

#include "daftar/base/acl.h"
#include "daftar/client/cluster.h"

// Users and access rules. Each of these throws Refused if the broker does not do it.
namespace daftar::client {

// The kinds of SCRAM that each user has a credential for.
std::map<std::string, std::vector<Mechanism>> list_users(Cluster& cluster);
// The broker is sent a salted hash, never the password.
void set_credential(Cluster& cluster, const std::string& user, Mechanism mechanism,
                    std::string_view password);
void delete_credential(Cluster& cluster, const std::string& user, Mechanism mechanism);

std::vector<acl::Rule> list_rules(Cluster& cluster, const acl::Filter& filter);
void create_rule(Cluster& cluster, const acl::Rule& rule);
void delete_rule(Cluster& cluster, const acl::Rule& rule);

}  // namespace daftar::client
