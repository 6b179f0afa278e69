#include <algorithm>
#include <cctype>
#include <map>
#include <ranges>
#include <utility>
#include <vector>

#include "source.h"
#include "spikemotion/core/text.h"
#include "tiff_source.h"

namespace spikemotion::video {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kDigits = "0123456789";

// Returns `name` with each run of digits replaced by replace(run).
std::string replace_numbers(std::string_view name, const auto& replace) {
  std::string result;
  for (size_t start = 0; (start = name.find_first_of(kDigits)) != std::string_view::npos;) {
    const size_t end = std::min(name.find_first_not_of(kDigits, start), name.size());
    result.append(name.substr(0, start)).append(replace(name.substr(start, end - start)));
    name.remove_prefix(end);
  }
  return result.append(name);
}

struct ImageFile {
  // Sorts "2" before "10" and "010": each number loses its leading zeros and gains its length.
  std::string sort_key;
  fs::path path;

  auto operator<=>(const ImageFile&) const = default;
};

// File names by pattern, such as "img_*".
using SeriesMap = std::map<std::string, std::vector<ImageFile>>;

std::vector<ImageFile> list_images(const fs::path& directory) {
  std::vector<ImageFile> images;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; entry != end; entry.increment(error)) {
    const std::string stem = entry->path().stem();
    std::error_code broken_link;
    if (stem.starts_with('.') || !has_image_extension(*entry) || entry->is_directory(broken_link))
      continue;
    images.push_back({replace_numbers(stem,
                                      [](std::string_view digits) {
                                        digits.remove_prefix(
                                            std::min(digits.find_first_not_of('0'), digits.size()));
                                        return std::format("{:03}{}", digits.size(), digits);
                                      }),
                      *entry});
  }
  if (error) fail("{}: cannot read: {}", directory.string(), error.message());
  if (images.empty()) fail("{}: the directory has no images to use as frames", directory.string());
  std::ranges::sort(images);
  return images;
}

SeriesMap group_images(const std::vector<ImageFile>& images, const auto& get_pattern) {
  SeriesMap series;
  for (const ImageFile& image : images) series[get_pattern(image.path)].push_back(image);
  return series;
}

// Masks all numbers but those that follow a letter and are not last: "cam2_0001" gives "cam2_*".
std::string get_indexed_pattern(const fs::path& path) {
  const std::string stem = path.stem();
  return replace_numbers(stem, [&](std::string_view digits) {
    const size_t start = digits.data() - stem.data();
    const bool is_series_index =
        start > 0 && std::isalpha(static_cast<unsigned char>(stem[start - 1])) &&
        stem.find_first_of(kDigits, start + digits.size()) != std::string::npos;
    return is_series_index ? digits : "*";
  });
}

// Whether several series start with the same numbers, unlike the hours of names with a clock time.
bool are_parallel(const SeriesMap& series) {
  const auto get_last_number = [](const ImageFile& image) {
    std::string last_number;
    replace_numbers(image.path.stem().string(),
                    [&](std::string_view digits) { return last_number = digits; });
    return last_number;
  };
  const std::string first_number = get_last_number(series.begin()->second.front());
  return series.size() > 1 &&
         std::ranges::all_of(series | std::views::values, [&](const auto& images) {
           return images.size() > 1 && get_last_number(images.front()) == first_number;
         });
}

void require_one_series(const fs::path& directory, const SeriesMap& series) {
  constexpr size_t kMaxListedSeries = 5;
  if (series.size() < 2) return;
  std::vector<std::string> descriptions;
  for (const auto& [pattern, images] : series | std::views::take(kMaxListedSeries)) {
    descriptions.push_back(
        std::format("{} ({} images)", escape_unprintable(pattern), images.size()));
  }
  fail("{}: expected one image series, got {}: {}; move each to a directory of its own",
       directory.string(), series.size(), join(descriptions, ", "));
}

std::vector<ImageFile> select_frames(const fs::path& directory, const Monitor& monitor) {
  std::vector<ImageFile> images = list_images(directory);
  SeriesMap series = group_images(images, [](const fs::path& path) {
    return replace_numbers(path.stem().string(), [](std::string_view) { return "*"; });
  });
  std::erase_if(series, [](const auto& entry) { return entry.second.size() == 1; });
  // Names without a common pattern, such as a.png and b.png, are one sequence.
  if (series.empty()) return images;
  require_one_series(directory, series);
  const auto& [pattern, frames] = *series.begin();
  if (const SeriesMap indexed = group_images(frames, get_indexed_pattern); are_parallel(indexed)) {
    require_one_series(directory, indexed);
  }
  if (std::ranges::adjacent_find(frames, {}, &ImageFile::sort_key) != frames.end()) {
    require_one_series(directory, group_images(frames, [&](const fs::path& path) {
                         return pattern + path.extension().string();
                       }));
  }
  if (frames.size() < images.size()) {
    monitor.warn(std::format("{}: read the {} images named {} and ignored {} with other names",
                             directory.string(), frames.size(), escape_unprintable(pattern),
                             images.size() - frames.size()));
  }
  return frames;
}

Image load_frame_file(const fs::path& path) {
  const std::unique_ptr<Source> source = open_file(path, {});
  if (is_tiff_file(path) && source->has_more_frames_than(1)) {
    fail("{}: expected one page in each frame of a directory, got a TIFF stack", path.string());
  }
  const std::optional<SourceFrame> frame = source->read_frame();
  if (!frame || !source->check_integrity())
    fail("{}: the image is corrupt or truncated", path.string());
  return frame->load_image();
}

}  // namespace

std::unique_ptr<Source> open_image_directory(const fs::path& path, const DecodeOptions& options,
                                             const Monitor& monitor) {
  std::vector<ImageFile> frames = select_frames(path, monitor);
  const int64_t count = std::ssize(frames);
  return open_sequence(
      path, count, options.get_rate_or_default(),
      [frames = std::move(frames)](int64_t index) { return load_frame_file(frames[index].path); });
}

}  // namespace spikemotion::video
