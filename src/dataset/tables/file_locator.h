#pragma once

#include <expected>
#include <filesystem>
#include <string>
#include <string_view>
#include <unordered_map>

namespace spikemotion {

/// Resolves the paths in a table against the table's directory.
class FileLocator {
 public:
  using Result = std::expected<std::filesystem::path, std::string>;

  /// Without `checks_files`, no file is accessed.
  FileLocator(std::filesystem::path table_path, bool checks_files)
      : table_path_(std::move(table_path)), checks_files_(checks_files) {}

  /// Accepts backslashes and either Unicode normalisation form. A missing path outside the
  /// directory is taken to be from another computer, and is looked up by its longest suffix that
  /// exists in the directory. A file that is not found is not an error here.
  Result locate(std::string_view listed_path);

  /// The one recording in the directory that is named `stem`, apart from the table itself.
  Result locate_by_stem(const std::string& stem);

 private:
  std::filesystem::path table_path_;
  std::filesystem::path directory_ = table_path_.parent_path();
  bool checks_files_;
  std::unordered_map<std::string, std::string> listed_paths_by_match_;
  std::unordered_map<std::string, Result> results_by_stem_;
};

}  // namespace spikemotion
