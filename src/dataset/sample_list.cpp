#include "sample_list.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <expected>
#include <ranges>
#include <utility>

#include "annotations.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/text.h"
#include "spikemotion/dataset/directory_contents.h"
#include "unicode_forms.h"

namespace spikemotion {
namespace fs = std::filesystem;
namespace {

std::expected<void, std::string_view> check_readable(const fs::path& path) {
  if (access(path.c_str(), R_OK) != 0) return std::unexpected(std::strerror(errno));
  std::error_code error;
  if (fs::is_directory(path, error)) {
    if (list_directory(path).images.empty()) return std::unexpected("a directory with no frames");
    return {};
  }
  const size_t size = fs::file_size(path, error);
  if (error) return std::unexpected("neither a file nor a directory");
  if (size == 0) return std::unexpected("the file is empty");
  return {};
}

std::string append_path(const std::string& location, const fs::path& path) {
  return location == path.native() ? location : location + ": " + path.native();
}

}  // namespace

std::optional<Split> parse_split(std::string_view word) {
  const std::string lower = to_lowercase(word);
  if (lower == "train" || lower == "training") return Split::kTrain;
  if (lower == "val" || lower == "valid" || lower == "validation") return Split::kValidation;
  if (lower == "test" || lower == "testing") return Split::kTest;
  return std::nullopt;
}

std::string_view get_split_name(Split split) {
  constexpr std::string_view kNames[] = {"", "train", "validation", "test"};
  return kNames[std::to_underlying(split)];
}

std::optional<std::string> SampleList::check_file(const fs::path& path,
                                                  const std::string& location) {
  if (!checks_files()) return path.lexically_normal().string();
  if (const auto cached = real_paths_.find(path.native()); cached != real_paths_.end()) {
    return cached->second;
  }
  if (const auto readable = check_readable(path); !readable) {
    add_error(append_path(location, path), readable.error());
    return std::nullopt;
  }
  if (has_video_extension(path)) videos_.push_back({path, location});
  return real_paths_[path.native()] = get_real_path(path);
}

void SampleList::add_sample(Sample sample, const std::string& location) {
  const std::optional<std::string> file = check_file(sample.path, location);
  if (!file) return;
  check_name("label", sample.label, labels_, location);
  check_name("subject", sample.subject, subjects_, location);
  const auto [entry, is_new] = clip_labels_.try_emplace(
      {*file, sample.range.first, sample.range.last}, Occurrence{sample.label, location});
  if (const Occurrence& first = entry->second; !is_new) {
    add_error(append_path(location, sample.path),
              first.text == sample.label
                  ? std::format("the same clip as {}", first.location)
                  : std::format(R"(labelled "{}", but the same clip is "{}" at {})", sample.label,
                                first.text, first.location));
  }
  samples_.push_back(std::move(sample));
}

void SampleList::add_annotation(Sample sample, const std::string& location) {
  has_annotations_ = true;
  if (sample.times.start < 0 || sample.times.end < sample.times.start) {
    add_error(location, std::format("expected 0 <= start time <= end time, got {} s and {} s",
                                    sample.times.start, sample.times.end));
  }
  const std::optional<std::string> file = check_file(sample.path, location);
  if (!file) return;
  check_name("label", sample.label, labels_, location);
  check_name("subject", sample.subject, subjects_, location);
  // One spelling of each path, so that users of the dataset can group excerpts by `path`.
  sample.path = first_paths_.try_emplace(*file, sample.path).first->second;
  samples_.push_back(std::move(sample));
}

void SampleList::check_name(std::string_view kind, std::string& name, Spellings& spellings,
                            const std::string& location) {
  constexpr size_t kMaxBytes = 255;
  if (name.size() > kMaxBytes) {
    add_error(location, std::format("the {} has {} bytes, over the limit of {}", kind, name.size(),
                                    kMaxBytes));
  } else if (escape_unprintable(name) != name) {
    add_error(location, std::format("the {} \"{}\" {}", kind, name,
                                    is_utf8(name) ? "has a line break or a control character"
                                                  : "is not UTF-8"));
  } else {
    // "Walk" beside "walk" is nearly always a typo, which would split a class or leak a subject.
    const Occurrence& first =
        spellings.try_emplace(to_lowercase(to_nfc(name)), Occurrence{name, location}).first->second;
    if (first.text == name || to_nfc(first.text) == to_nfc(name)) {
      name = first.text;
      return;
    }
    add_error(location,
              std::format(R"(the {} "{}" differs only in case from "{}" at {}; use one spelling)",
                          kind, name, first.text, first.location));
  }
}

void SampleList::add_error(std::string_view location, std::string_view cause) {
  errors_.push_back(escape_unprintable(std::format("{}: {}", location, cause)));
  constexpr size_t kMaxErrors = 200'000;
  if (errors_.size() < kMaxErrors) return;
  fail("{}\nchecking stopped at the limit of {} errors", summarize_errors(errors_), kMaxErrors);
}

void SampleList::check_video_headers() {
  // The dataset is already rejected, and the rejection must be quick.
  constexpr size_t kMaxCheckedVideos = 1000;
  for (const auto& [path, location] : videos_ | std::views::take(kMaxCheckedVideos)) {
    try {
      check_video_header(path);
    } catch (const InputError& error) {
      errors_.push_back(
          escape_unprintable(location == path ? error.what() : location + ": " + error.what()));
    }
  }
}

Dataset SampleList::finish(std::string name, const Monitor& monitor) {
  if (!errors_.empty()) {
    // Decoding would report these, but a dataset with errors is never decoded.
    check_video_headers();
    throw InputError(summarize_errors(errors_));
  }
  Dataset dataset{.name = std::move(name), .samples = std::move(samples_)};
  // Rejects mixed input types.
  if (checks_files()) get_input_type(dataset);
  if (has_annotations_) {
    resolve_annotations(dataset, monitor);
  } else {
    // A file can only be listed twice with different frame ranges.
    dataset.is_annotated = std::ranges::any_of(
        clip_labels_ | std::views::keys | std::views::pairwise, [](const auto& clips) {
          return std::get<0>(std::get<0>(clips)) == std::get<0>(std::get<1>(clips));
        });
  }
  return dataset;
}

}  // namespace spikemotion
