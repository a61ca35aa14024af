#include "layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/beast/core/detail/base64.hpp>
#include <charconv>
#include <numeric>

#include "daftar/storage/repair.h"
#include "survey.h"

namespace daftar::storage {
namespace {

constexpr ByteView kBeforeId = "version: 0\ntopic_id: ";

Bytes id_text(const TopicId& id) { return fmt::format("{}{}\n", kBeforeId, to_string(id)); }

template <class Number>
std::optional<Number> number_in(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() && number >= 0 ? std::optional{number} : std::nullopt;
}

}  // namespace

bool has_file(FileSystem& file_system, std::string_view name) {
  return std::ranges::count(file_system.list(""), name, &DirectoryEntry::name) > 0;
}

void raise_flag(FileSystem& file_system, const std::string& name) {
  file_system.open(name, FileSystem::IfMissing::kCreate);
  must_sync_directory(file_system, "");
}

void lower_flag(FileSystem& file_system, const std::string& name) {
  file_system.remove(name);
  must_sync_directory(file_system, "");
}

std::shared_ptr<File> open_if_there(FileSystem& file_system, const std::string& path) {
  try {
    return file_system.open(path, FileSystem::IfMissing::kFail);
  } catch (const IoError& error) {
    if (!error.is(std::errc::no_such_file_or_directory)) throw;
    return nullptr;
  }
}

Bytes contents_of(const std::shared_ptr<File>& file) {
  if (!file) return {};
  Bytes bytes(file->size(), '\0');
  read_or_zero(*file, 0, bytes);
  return bytes;
}

bool is_data_directory(FileSystem& file_system) {
  return std::ranges::any_of(file_system.list(""), [](const DirectoryEntry& entry) {
    return entry.name.starts_with("checkpoint.") || entry.name.starts_with("journal.") ||
           entry.name.starts_with("__daftar_");
  });
}

void require_data_directory(FileSystem& file_system) {
  if (!is_data_directory(file_system)) throw CannotOpen("it is not a data directory of Daftar's");
}

void refuse_unfinished_backup(FileSystem& file_system) {
  if (has_file(file_system, kCopyingFile))
    throw CannotOpen("it is a backup that was never finished; remove it, and take or restore another");
}

std::optional<std::int32_t> partition_in(std::string_view name) {
  const std::size_t dash = name.rfind('-');
  if (dash == 0 || dash == std::string_view::npos) return std::nullopt;
  return number_in<std::int32_t>(name.substr(dash + 1));
}

bool is_log_directory(const DirectoryEntry& entry) { return entry.is_directory && partition_in(entry.name); }

std::optional<Offset> base_in(std::string_view file_name) {
  const auto base = number_in<std::int64_t>(file_name.substr(0, file_name.find('.')));
  return base && file_name == segment_name(Offset{*base}) ? std::optional{Offset{*base}} : std::nullopt;
}

IdFile IdFile::read(FileSystem& file_system, const std::string& directory) {
  return IdFile{contents_of(open_if_there(file_system, fmt::format("{}/{}", directory, kName)))};
}

void IdFile::write(FileSystem& file_system, const std::string& directory, const TopicId& id) {
  const Bytes text = id_text(id);
  const auto file = file_system.open(fmt::format("{}/{}", directory, kName), FileSystem::IfMissing::kCreate);
  file->write(0, std::array{ByteView{text}});
  file->truncate(text.size());
}

std::optional<TopicId> IdFile::id() const {
  TopicId id;
  if (text_.size() != id_text(id).size()) return std::nullopt;
  Bytes coded = text_.substr(kBeforeId.size(), to_string(id).size());
  std::ranges::replace(coded, '-', '+');
  std::ranges::replace(coded, '_', '/');
  boost::beast::detail::base64::decode(id.bytes.data(), coded.data(), coded.size());
  return is_of(id) ? std::optional{id} : std::nullopt;
}

bool IdFile::is_of(const TopicId& topic) const { return text_ == id_text(topic); }

bool IdFile::is_foreign_to(const TopicId& topic) const {
  return id() && std::inner_product(text_.begin(), text_.end(), id_text(topic).begin(), 0, std::plus{},
                                    std::not_equal_to{}) > 1;
}

}  // namespace daftar::storage
