#pragma once

#include <format>
#include <sstream>

#include "dataset/sample_list.h"
#include "spikemotion/core/text.h"
#include "support/support.h"

namespace spikemotion {

inline std::vector<std::string> describe_samples(const Dataset& dataset,
                                                 const std::filesystem::path& root) {
  std::vector<std::string> lines;
  for (const Sample& sample : dataset.samples) {
    std::vector<std::string> parts = {sample.path.lexically_normal().lexically_relative(root),
                                      sample.label};
    if (!sample.subject.empty()) parts.push_back(sample.subject);
    if (sample.split != Split::kNone) parts.emplace_back(get_split_name(sample.split));
    if (sample.range != FrameRange()) {
      parts.push_back(std::to_string(sample.range.first) + "-" + std::to_string(sample.range.last));
    }
    if (sample.times != TimeRange()) {
      parts.push_back(std::format("{:.8g}-{:.8g}s", sample.times.start, sample.times.end));
    }
    lines.push_back(join(parts, "|"));
  }
  return lines;
}

class dataset_files : public ::testing::Test {
 protected:
  // Each is an image of one pixel, whatever its name.
  void create_files(std::initializer_list<const char*> names) {
    for (const char* name : names) directory.write(name, std::string("P5\n1 1\n255\n") + name);
  }
  std::vector<std::string> read(const std::filesystem::path& name = "") {
    return describe_samples(read_dataset(directory / name, monitor), directory.path());
  }
  // The lines of the error, without the temporary directory.
  std::vector<std::string> read_errors(const std::filesystem::path& name = "") {
    std::string text = capture_error_message([&] { read(name); });
    const std::string root = directory / "";
    for (size_t at = 0; (at = text.find(root)) != std::string::npos;) text.erase(at, root.size());
    std::vector<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    return lines;
  }

  TemporaryDirectory directory;
  std::vector<std::string> warnings;
  Monitor monitor{.on_warning = [this](const std::string& text) { warnings.push_back(text); }};
};

}  // namespace spikemotion
