#include "spikemotion/dataset/directory_contents.h"

#include <algorithm>

#include "spikemotion/core/text.h"
#include "spikemotion/recording/recording.h"
#include "spikemotion/video/reader.h"

namespace spikemotion {
namespace fs = std::filesystem;
namespace {

bool is_system_file(const fs::path& path) {
  const std::string name = to_lowercase(path.filename().native());
  return name.starts_with('.') || name == "thumbs.db" || name == "desktop.ini" ||
         name == "__macosx" || name == "@eadir" || name == "icon\r";
}

Paths& select_category(const fs::directory_entry& entry, DirectoryContents& contents) {
  std::error_code ignored;
  if (entry.is_directory(ignored)) return contents.folders;
  if (has_video_extension(entry.path())) return contents.videos;
  if (has_image_extension(entry.path())) return contents.images;
  return has_recording_extension(entry.path()) ? contents.data_files : contents.others;
}

}  // namespace

DirectoryContents list_directory(const fs::path& directory) {
  DirectoryContents contents;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!is_system_file(entry->path())) select_category(*entry, contents).push_back(entry->path());
  }
  if (error) contents.error = error.message();
  for (Paths* category : {&contents.folders, &contents.videos, &contents.images,
                          &contents.data_files, &contents.others}) {
    std::ranges::sort(*category, {}, &fs::path::native);
  }
  return contents;
}

std::string get_real_path(const fs::path& path) {
  std::error_code error;
  const fs::path real_path = fs::canonical(path, error);
  return error ? path.lexically_normal() : real_path;
}

bool has_clip_extension(const fs::path& path) {
  return has_recording_extension(path) || has_image_extension(path);
}

}  // namespace spikemotion
