#include "spikemotion/dataset/known.h"

#include <array>
#include <map>
#include <set>
#include <utility>

#include "kth_sequences.h"
#include "sample_list.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/files.h"
#include "spikemotion/core/text.h"
#include "spikemotion/dataset/directory_contents.h"
#include "spikemotion/dataset/name_parts.h"

namespace spikemotion {
namespace fs = std::filesystem;
namespace {

// Every directory below a root, and the samples that a layout finds in them.
class LayoutSearch {
 public:
  explicit LayoutSearch(fs::path path) : root(std::move(path)) { visit(root); }

  // `name` is the clip's official one, which no other file may have.
  void add(const std::string& name, Sample sample, const fs::path& path) {
    unmatched_videos.erase(path);
    sample.path = path;
    const auto [entry, is_new] = found.try_emplace(name, std::move(sample));
    if (is_new || get_real_path(entry->second.path) == get_real_path(path)) return;
    samples.add_error(path.string(),
                      "a second copy of " + entry->second.path.string() + "; keep one of them");
  }

  // `parse` returns the sample, if any, for a lower-case file name without its extension.
  template <class Parse>
  void add_videos(const Parse& parse) {
    for (const auto& [directory, contents] : directories) {
      for (const fs::path& video : contents.videos) {
        std::string name = to_lowercase(video.stem().native());
        if (name.ends_with("_uncomp")) name.erase(name.rfind('_'));
        if (const std::optional<Sample> sample = parse(name)) add(name, *sample, video);
      }
    }
  }

  fs::path root;
  std::map<fs::path, DirectoryContents> directories;
  std::set<fs::path> unmatched_videos;
  // In order of name, so that results do not depend on how the archives were unpacked.
  std::map<std::string, Sample> found;
  SampleList samples{SampleList::Files::kCheck};

 private:
  void visit(const fs::path& directory) {
    if (!visited_.insert(get_real_path(directory)).second) return;
    const DirectoryContents& contents = directories[directory] = list_directory(directory);
    if (!contents.error.empty())
      samples.add_error(directory.string(), "cannot read: " + contents.error);
    unmatched_videos.insert(contents.videos.begin(), contents.videos.end());
    for (const fs::path& subdirectory : contents.folders) visit(subdirectory);
  }

  std::set<std::string> visited_;
};

fs::path find_kth_sequences(const LayoutSearch& search) {
  for (const auto& [directory, contents] : search.directories) {
    for (const fs::path& file : contents.others) {
      if (to_lowercase(file.filename().native()) == "00sequences.txt") return file;
    }
  }
  fail(
      "{}: no 00sequences.txt, which says when the actor is in view; put "
      "https://www.csc.kth.se/cvap/actions/00sequences.txt in this directory",
      escape_unprintable(search.root.string()));
}

void find_kth(LayoutSearch& search) {
  search.add_videos(parse_kth_name);
  if (search.found.empty()) return;
  const fs::path file = find_kth_sequences(search);
  const KthSequences sequences = parse_kth_sequences(read_file(file, kMaxKthSequencesBytes),
                                                     escape_unprintable(file.string()));
  for (auto& [name, sample] : search.found) {
    if (const auto entry = sequences.find(name); entry != sequences.end()) {
      sample.range = kth_sample_range(entry->second);
    } else {
      search.samples.add_error(sample.path.string(), "not listed in " + file.string());
    }
  }
}

std::optional<Sample> parse_weizmann_name(std::string_view name) {
  const std::vector<std::string_view> parts = split_words(name, "_");
  if (parts.size() != 2) return std::nullopt;
  std::string_view action = parts[1];
  // One person has two takes of three actions. The digit in "wave1" is part of the class.
  if (parts[0] == "lena" &&
      is_among(action, {"run1", "run2", "skip1", "skip2", "walk1", "walk2"})) {
    action.remove_suffix(1);
  }
  if (!is_among(parts[0],
                {"daria", "denis", "eli", "ido", "ira", "lena", "lyova", "moshe", "shahar"}) ||
      !is_among(action, {"bend", "jack", "jump", "pjump", "run", "side", "skip", "walk", "wave1",
                         "wave2"})) {
    return std::nullopt;
  }
  return Sample{.label = std::string(action), .subject = std::string(parts[0])};
}

std::optional<Sample> parse_ixmas_name(std::string_view name) {
  const std::vector<std::string_view> parts = split_words(name, "_");
  if (parts.size() != 7 || !parse_number_after("", parts[1]) ||
      !parse_number_after("cam", parts[3]) || parts[4] != "frames" ||
      !parse_number_after("", parts[5]) || !parse_number_after("", parts[6])) {
    return std::nullopt;
  }
  // The digit after the actor is the take.
  const std::string_view actor = parts[0].substr(0, parts[0].find_first_of("0123456789"));
  if (actor.empty()) return std::nullopt;
  return Sample{.label = std::string(parts[2]), .subject = std::string(actor)};
}

struct UcfDirectory {
  std::string_view name;
  std::string_view label;
  int sequences;
  // The first third of each class, rounded down, is tested.
  int last_tested;
};

constexpr std::array<UcfDirectory, 13> kUcfDirectories = {{
    {"diving-side", "diving", 14, 4},
    {"golf-swing-back", "golf-swing", 5, 5},
    {"golf-swing-front", "golf-swing", 8, 1},
    {"golf-swing-side", "golf-swing", 5, 0},
    {"kicking-front", "kicking", 10, 6},
    {"kicking-side", "kicking", 10, 0},
    {"lifting", "lifting", 6, 2},
    {"riding-horse", "riding-horse", 12, 4},
    {"run-side", "running", 13, 4},
    {"skateboarding-front", "skateboarding", 12, 4},
    {"swing-bench", "swing-bench", 20, 6},
    {"swing-sideangle", "swing-side", 13, 4},
    {"walk-front", "walking", 22, 7},
}};

void find_ucf_sports(LayoutSearch& search) {
  for (const auto& [directory, contents] : search.directories) {
    const std::string parent = to_lowercase(directory.parent_path().filename().native());
    const auto* const entry = std::ranges::find(kUcfDirectories, parent, &UcfDirectory::name);
    const int number = parse_number_after("", directory.filename().native()).value_or(0);
    if (entry == kUcfDirectories.end() || number < 1 || number > entry->sequences) continue;
    if (contents.videos.empty() && contents.images.empty()) continue;
    search.add(std::format("{}/{:03}", parent, number),
               {.label = std::string(entry->label),
                .split = number <= entry->last_tested ? Split::kTest : Split::kTrain},
               contents.videos.empty() ? directory : contents.videos.front());
  }
}

struct Layout {
  void (*find)(LayoutSearch&);
  Protocol protocol;
  size_t clips;
  std::string_view dataset_name;
  std::string_view example;
};

constexpr std::array<Layout, 4> kLayouts = {{
    {find_kth, Protocol::kSplit, 599, "KTH", "person01_boxing_d1_uncomp.avi"},
    {[](LayoutSearch& search) { search.add_videos(parse_weizmann_name); },
     Protocol::kLeaveOneSubjectOut, 93, "Weizmann", "daria_bend.avi"},
    {[](LayoutSearch& search) { search.add_videos(parse_ixmas_name); },
     Protocol::kLeaveOneSubjectOut, 1148, "the two-stream paper's IXMAS set",
     "alba1_01_check-watch_cam0_frames_0053_0097.avi"},
    {find_ucf_sports, Protocol::kSplit, 150, "UCF Sports", "Diving-Side/001/"},
}};

}  // namespace

const std::vector<std::string>& get_known_dataset_names() {
  static const std::vector<std::string> kNames = {"kth", "weizmann", "ixmas", "ucf-sports"};
  return kNames;
}

KnownDataset parse_known_dataset(std::string_view name) {
  const std::vector<std::string>& names = get_known_dataset_names();
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    fail("unknown dataset '{}'; the known ones are {}", escape_unprintable(name),
         join(names, ", "));
  }
  return static_cast<KnownDataset>(found - names.begin());
}

KnownCopy read_known_dataset(KnownDataset dataset_kind, const fs::path& root,
                             const Monitor& monitor) {
  const Layout& layout = kLayouts[std::to_underlying(dataset_kind)];
  const std::string location = escape_unprintable(root.string());
  LayoutSearch search(root);
  layout.find(search);
  for (const auto& [name, sample] : search.found)
    search.samples.add_sample(sample, sample.path.string());
  if (search.samples.empty()) {
    fail("{}: contains no clip of {}, such as {}; unpack its archives here", location,
         layout.dataset_name, layout.example);
  }
  KnownCopy copy{search.samples.finish(root.string())};
  copy.dataset.protocol = layout.protocol;
  // The frame ranges of a known layout are clips, with nothing known of the time between them.
  copy.dataset.is_annotated = false;
  if (!search.unmatched_videos.empty()) {
    monitor.warn(std::format("{}: videos left out, as they are not named like {}: {} ({} in all)",
                             location, layout.example,
                             escape_unprintable(search.unmatched_videos.begin()->string()),
                             search.unmatched_videos.size()));
  }
  const size_t clip_count = copy.dataset.samples.size();
  copy.coverage = std::format("This copy holds {} clips; {} has {}.", clip_count,
                              layout.dataset_name, layout.clips);
  if (clip_count != layout.clips) monitor.warn(location + ": " + copy.coverage);
  return copy;
}

}  // namespace spikemotion
