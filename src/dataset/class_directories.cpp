#include "class_directories.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "sample_list.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/text.h"
#include "spikemotion/dataset/directory_contents.h"

namespace spikemotion {
namespace fs = std::filesystem;
namespace {

std::optional<Split> parse_directory_split(const fs::path& directory) {
  return parse_split(directory.filename().native());
}

// "train" and "test" can be actions too. One of them among other directories is a class if clips
// are directly in it.
bool are_split_directories(const Paths& directories) {
  Paths named = directories;
  std::erase_if(named, [](const fs::path& directory) { return !parse_directory_split(directory); });
  if (named.size() != 1) return !named.empty();
  const DirectoryContents inside = list_directory(named.front());
  return inside.videos.empty() && !inside.folders.empty();
}

struct ClassDirectory {
  fs::path path;
  Split split = Split::kNone;
  // Videos and directories of frames.
  Paths clips;
  Paths images;
  Paths data_files;
};

// At most one valid event or pose file that is not named after one of the class's clips.
Paths find_independent_recording(const ClassDirectory& entry) {
  constexpr size_t kMaxProbedFiles = 10;
  for (const fs::path& file : entry.data_files | std::views::take(kMaxProbedFiles)) {
    const auto is_origin = [&](const fs::path& clip) {
      return file.filename().native().starts_with(clip.stem().native());
    };
    if (std::ranges::any_of(entry.clips, is_origin)) continue;
    try {
      if (get_input_type(read_recording(file)) != InputType::kVideo) return {file};
    } catch (const InputError&) {
      continue;
    }
  }
  return {};
}

class ClassDirectoryReader {
 public:
  explicit ClassDirectoryReader(fs::path root) : root_(std::move(root)) {}

  Dataset read(const Monitor& monitor) {
    const Paths directories = list_subdirectories(root_);
    if (are_split_directories(directories)) {
      find_splits(directories);
    } else {
      for (const fs::path& directory : directories) {
        find_class(directory, Split::kNone);
        if (!parse_directory_split(directory)) continue;
        monitor.warn(escape_unprintable(directory.string()) + ": read as a class, not as a split");
      }
    }
    // Beside video, a data file is usually notes or derived from a clip.
    const bool has_video = std::ranges::any_of(classes_, [](const ClassDirectory& entry) {
      return !entry.clips.empty() || !entry.images.empty();
    });
    for (ClassDirectory& entry : classes_) add_samples(entry, has_video);
    if (samples_.empty()) {
      fail(
          "{}: no clips in class directories (such as walk/clip.mp4 or train/walk/clip.mp4), and "
          "no manifest.csv or annotation table",
          escape_unprintable(root_.string()));
    }
    Dataset dataset = samples_.finish(root_.string());
    warn_of_unused(monitor);
    return dataset;
  }

 private:
  // Links are followed, but no directory is visited twice, so a cycle terminates.
  DirectoryContents visit(const fs::path& directory) {
    const auto [first, is_new] = visited_.try_emplace(get_real_path(directory), directory.string());
    if (!is_new) {
      samples_.add_error(directory.string(), "the same directory as " + first->second);
      return {};
    }
    DirectoryContents contents = list_directory(directory);
    if (!contents.error.empty())
      samples_.add_error(directory.string(), "cannot read: " + contents.error);
    unused_.append_range(contents.others);
    return contents;
  }

  Paths list_subdirectories(const fs::path& directory) {
    const DirectoryContents contents = visit(directory);
    for (const Paths* files : {&contents.videos, &contents.images, &contents.data_files}) {
      unused_.append_range(*files);
    }
    return contents.folders;
  }

  void find_splits(const Paths& directories) {
    const bool has_train = std::ranges::any_of(directories, [](const fs::path& directory) {
      return parse_directory_split(directory) == Split::kTrain;
    });
    for (const fs::path& directory : directories) {
      if (const std::optional<Split> split = parse_directory_split(directory)) {
        for (const fs::path& subdirectory : list_subdirectories(directory))
          find_class(subdirectory, *split);
      } else if (has_train) {
        unused_.push_back(directory / "");
      } else {
        samples_.add_error(directory.string(),
                           "beside a test or validation directory; move it under train/");
      }
    }
  }

  void find_class(const fs::path& directory, Split split) {
    ClassDirectory entry{.path = directory, .split = split};
    const DirectoryContents contents = visit(directory);
    entry.images = contents.images;
    find_clips(contents, false, entry);
    classes_.push_back(std::move(entry));
  }

  // Images beside a video, in a directory named after it, or below a clip's own directory are most
  // likely that clip again, or its masks.
  void find_clips(const DirectoryContents& contents, bool below_clip, ClassDirectory& entry) {
    entry.clips.append_range(contents.videos);
    entry.data_files.append_range(contents.data_files);
    std::set<std::string> stems;
    for (const fs::path& video : contents.videos) stems.insert(video.stem());
    for (const fs::path& directory : contents.folders) {
      const DirectoryContents subdirectory = visit(directory);
      const bool is_duplicate =
          below_clip || !subdirectory.videos.empty() || stems.contains(directory.filename());
      if (is_duplicate) {
        unused_.append_range(subdirectory.images);
      } else if (!subdirectory.images.empty()) {
        entry.clips.push_back(directory);
      }
      find_clips(subdirectory, is_duplicate || !subdirectory.images.empty(), entry);
    }
  }

  void add_samples(ClassDirectory& entry, bool has_video) {
    Paths& used = !has_video ? entry.data_files : entry.clips.empty() ? entry.images : entry.clips;
    for (const Paths* files : {&entry.images, &entry.data_files}) {
      if (files != &used) unused_.append_range(*files);
    }
    // A recording of another input type is added, so that the dataset is rejected as mixed.
    if (has_video) used.append_range(find_independent_recording(entry));
    if (used.empty()) unused_.push_back(entry.path / "");
    const std::string label(trim(entry.path.filename().native()));
    if (label.empty())
      samples_.add_error(entry.path.string(), "the name of a class directory is blank");
    std::ranges::sort(used, {}, &fs::path::native);
    for (const fs::path& path : used) {
      samples_.add_sample({.path = path, .label = label, .split = entry.split}, path.string());
    }
  }

  void warn_of_unused(const Monitor& monitor) const {
    if (unused_.empty()) return;
    // By kind, so that a thousand notes cannot hide one clip in an unknown format.
    std::map<std::string, Paths> kinds;
    for (const fs::path& path : unused_) {
      kinds[path.has_filename() ? to_lowercase(path.extension().native()) : path.native()]
          .push_back(path);
    }
    std::vector<std::string> examples;
    for (const auto& [kind, paths] : kinds) {
      examples.push_back(paths.front().lexically_relative(root_));
      if (paths.size() > 1)
        examples.back() += std::format(" and {} more like it", paths.size() - 1);
    }
    constexpr size_t kMaxExamples = 20;
    if (examples.size() > kMaxExamples) {
      examples.resize(kMaxExamples);
      examples.push_back(std::format("and {} other kinds", kinds.size() - kMaxExamples));
    }
    monitor.warn(escape_unprintable(std::format("{}: not used as clips of any class: {}",
                                                root_.string(), join(examples, ", "))));
  }

  fs::path root_;
  SampleList samples_{SampleList::Files::kCheck};
  std::vector<ClassDirectory> classes_;
  std::map<std::string, std::string> visited_;
  Paths unused_;
};

}  // namespace

Dataset read_class_directories(const fs::path& root, const Monitor& monitor) {
  return ClassDirectoryReader(root).read(monitor);
}

}  // namespace spikemotion
