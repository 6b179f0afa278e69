#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "spikemotion/dataset/dataset.h"

namespace spikemotion {

/// The split that a word such as "Train", "val" or "testing" names.
std::optional<Split> parse_split(std::string_view word);
std::string_view get_split_name(Split split);

/// Collects a dataset's samples and the errors in them. A `location` is where a sample is listed,
/// for messages: a path, with a line number if it has one.
class SampleList {
 public:
  /// With kTrust, no file is accessed.
  enum class Files { kCheck, kTrust };

  explicit SampleList(Files files) : files_(files) {}

  void add_sample(Sample sample, const std::string& location);
  /// Adds a row of an annotation table, which may overlap others or have no duration.
  void add_annotation(Sample sample, const std::string& location);
  void add_error(std::string_view location, std::string_view cause);

  bool empty() const { return samples_.empty() && errors_.empty(); }
  bool checks_files() const { return files_ == Files::kCheck; }

  /// Throws InputError if any error was added.
  Dataset finish(std::string name, const Monitor& monitor = {});

 private:
  struct Occurrence {
    std::string text;
    std::string location;
  };
  using Spellings = std::map<std::string, Occurrence>;

  /// Returns the canonical path, or nullopt after adding an error.
  std::optional<std::string> check_file(const std::filesystem::path& path,
                                        const std::string& location);
  /// Converts `name` to the Unicode normalisation form of its first occurrence.
  void check_name(std::string_view kind, std::string& name, Spellings& spellings,
                  const std::string& location);
  void check_video_headers();

  Files files_;
  bool has_annotations_ = false;
  std::vector<Sample> samples_;
  std::vector<std::string> errors_;
  std::unordered_map<std::string, std::string> real_paths_;
  std::unordered_map<std::string, std::filesystem::path> first_paths_;
  std::map<std::tuple<std::string, int, int>, Occurrence> clip_labels_;
  std::vector<Occurrence> videos_;
  Spellings labels_;
  Spellings subjects_;
};

}  // namespace spikemotion
