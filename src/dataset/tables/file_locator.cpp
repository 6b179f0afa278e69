#include "tables/file_locator.h"

#include <algorithm>
#include <format>
#include <optional>

#include "spikemotion/core/text.h"
#include "spikemotion/dataset/directory_contents.h"
#include "unicode_forms.h"

namespace spikemotion {
namespace fs = std::filesystem;
namespace {

std::optional<fs::path> find_in_any_unicode_form(const fs::path& directory,
                                                 const std::string& path) {
  std::error_code ignored;
  if (fs::path file = directory / path; fs::exists(file, ignored)) return file;
  if (std::ranges::all_of(path, [](unsigned char byte) { return byte < 128; })) return std::nullopt;
  for (const std::string& form : {to_nfc(path), to_nfd(path)}) {
    if (fs::exists(directory / form, ignored)) return directory / form;
  }
  return std::nullopt;
}

}  // namespace

FileLocator::Result FileLocator::locate(std::string_view listed_path) {
  constexpr size_t kMaxPathBytes = 4096;
  if (listed_path.size() > kMaxPathBytes) {
    return std::unexpected(std::format("the path has {} bytes, over the limit of {}",
                                       listed_path.size(), kMaxPathBytes));
  }
  std::string path(listed_path);
  std::ranges::replace(path, '\\', '/');
  if (!checks_files_) return directory_ / path;
  if (auto file = find_in_any_unicode_form(directory_, path)) return *std::move(file);
  if (!path.starts_with('/') && !path.starts_with("../") && !path.contains(":/")) {
    return directory_ / path;
  }
  for (size_t slash = 0; (slash = path.find('/', slash)) != std::string::npos;) {
    const std::string suffix = path.substr(++slash);
    if (suffix.empty() || suffix.starts_with('/')) continue;
    const std::optional<fs::path> file = find_in_any_unicode_form(directory_, suffix);
    if (!file) continue;
    const std::string& first = listed_paths_by_match_.try_emplace(*file, path).first->second;
    if (first == path) return *file;
    return std::unexpected(
        std::format("{} and {} are both missing and would both be read from {}; correct the paths",
                    first, path, file->string()));
  }
  return directory_ / fs::path(path).filename();
}

FileLocator::Result FileLocator::locate_by_stem(const std::string& stem) {
  if (!checks_files_) return directory_ / stem;
  const auto [entry, is_new] = results_by_stem_.try_emplace(stem);
  if (!is_new) return entry->second;
  const DirectoryContents contents = list_directory(directory_.empty() ? "." : directory_);
  std::vector<std::string> names;
  for (const Paths* files : {&contents.videos, &contents.data_files}) {
    for (const fs::path& file : *files) {
      if (to_nfc(file.stem()) == to_nfc(stem) && file.filename() != table_path_.filename()) {
        names.push_back(file.filename());
      }
    }
  }
  if (names.size() == 1) return entry->second = directory_ / names.front();
  return entry->second = std::unexpected(std::format(
             R"(the table has no "path" column, so expected one recording named {}.* beside it, got {})",
             stem, names.empty() ? "none" : join(names, " and ")));
}

}  // namespace spikemotion
