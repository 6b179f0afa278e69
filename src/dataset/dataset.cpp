#include "spikemotion/dataset/dataset.h"

#include <ranges>
#include <set>

#include "class_directories.h"
#include "groups.h"
#include "manifest.h"
#include "spikemotion/core/csv.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/files.h"
#include "spikemotion/core/text.h"
#include "spikemotion/dataset/directory_contents.h"
#include "spikemotion/dataset/name_parts.h"

namespace spikemotion {
namespace fs = std::filesystem;
namespace {

bool has_table_extension(const fs::path& path) {
  return is_among<std::string_view>(to_lowercase(path.extension().native()),
                                    {".csv", ".tsv", ".txt"});
}

Dataset read_manifest(const fs::path& path, const Monitor& monitor) {
  if (has_clip_extension(path) && !has_table_extension(path)) {
    fail("{}: expected a manifest or a directory of class directories, got one clip",
         path.string());
  }
  return parse_manifest(read_file(path, kMaxCsvBytes), path, SampleList::Files::kCheck, monitor);
}

// A user who passes a directory may have added clips to it without updating its manifest.
void warn_of_unlisted_videos(const DirectoryContents& contents, const Dataset& dataset,
                             const Monitor& monitor) {
  std::set<fs::path> listed;
  for (const Sample& sample : dataset.samples) listed.insert(sample.path.lexically_normal());
  Paths videos = contents.videos;
  for (const fs::path& subdirectory : contents.folders) {
    videos.append_range(list_directory(subdirectory).videos);
  }
  std::erase_if(videos,
                [&](const fs::path& video) { return listed.contains(video.lexically_normal()); });
  if (videos.empty()) return;
  monitor.warn(escape_unprintable(
      std::format("{}: videos that the manifest does not list are not used: {} of them, such as {}",
                  dataset.name, videos.size(), videos.front().string())));
}

// BORIS and ELAN export one table for each recording.
Paths find_annotation_tables(const DirectoryContents& contents) {
  Paths tables;
  // A table beside class directories describes their source, and not the clips.
  if (contents.videos.empty() && !contents.folders.empty()) return tables;
  for (const Paths* files : {&contents.data_files, &contents.others}) {
    tables.append_range(*files | std::views::filter(has_table_extension) |
                        std::views::filter(is_annotation_table));
  }
  return tables;
}

Dataset read_directory(const fs::path& directory, const Monitor& monitor) {
  const DirectoryContents contents = list_directory(directory);
  // If two names differ only in case, the lower-case one sorts last.
  const auto manifest = std::ranges::find_last_if(contents.data_files, [](const fs::path& file) {
    return to_lowercase(file.filename().native()) == "manifest.csv";
  });
  Dataset dataset;
  if (!manifest.empty()) {
    dataset = read_manifest(manifest.front(), monitor);
  } else if (const Paths tables = find_annotation_tables(contents); !tables.empty()) {
    SampleList samples(SampleList::Files::kCheck);
    for (const fs::path& table : tables) {
      add_table_samples(read_file(table, kMaxCsvBytes), table, samples, monitor);
    }
    dataset = samples.finish(directory.string(), monitor);
  } else {
    return read_class_directories(directory, monitor);
  }
  warn_of_unlisted_videos(contents, dataset, monitor);
  return dataset;
}

}  // namespace

Dataset read_dataset(const fs::path& path, const Monitor& monitor) {
  std::error_code ignored;
  Dataset dataset = fs::is_directory(path, ignored) ? read_directory(path, monitor)
                                                    : read_manifest(path, monitor);
  assign_groups(dataset, monitor);
  return dataset;
}

}  // namespace spikemotion
