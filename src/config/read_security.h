#pragma once

#include "section_reader.h"

namespace daftar::config {

// Hands the draft the parts of a file that say who may connect, and what they may do. A password may have
// been typed anywhere near its place, so nothing under a user's name is ever quoted.
class SecurityReader : SectionReader {
 public:
  explicit SecurityReader(const SectionReader& file) : SectionReader(file) {}

  Tls read_tls(const YamlNode& node);
  std::vector<Mechanism> read_sasl(const YamlNode& node);
  void read_users(const YamlNode& node);
  void read_quotas(const YamlNode& node);

 private:
  std::string read_pem_path(const YamlNode& node);
  bool read_choice(const YamlNode& node, std::string_view usual, std::string_view other);
  void read_user(const YamlNode& node);
  std::optional<std::string> read_password(const YamlNode& source, const std::string& user);
  void read_quota(const YamlNode& node);
};

void read_acls(const SectionReader& file, const YamlNode& node);

}  // namespace daftar::config
