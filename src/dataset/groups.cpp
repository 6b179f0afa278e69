#include "groups.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "scenes.h"
#include "spikemotion/core/indices.h"
#include "spikemotion/core/text.h"
#include "spikemotion/dataset/name_parts.h"

namespace spikemotion {
namespace {

// Whether `name` ends with `pattern`, in which # stands for one or more digits. If so, removes it.
bool remove_suffix_pattern(std::string_view& name, std::string_view pattern) {
  std::string_view rest = name;
  for (const char expected : pattern | std::views::reverse) {
    const size_t size = expected == '#' ? rest.find_last_not_of("0123456789") + 1
                                        : rest.size() - rest.ends_with(expected);
    if (size == rest.size()) return false;
    rest = rest.substr(0, size);
  }
  name = rest;
  return true;
}

// HMDB51's names are VIDEO_CLASS_BODYPART_CAMERA_npPEOPLE_VIEW_QUALITY_NUMBER.
std::string_view parse_hmdb_source(std::string_view name, const std::string& label) {
  const std::vector<std::string_view> words = split_words(name, "_");
  if (words.size() < 7 || !parse_number_after("np", words.end()[-4]) ||
      !is_among(words.end()[-5], {"cm", "nm"})) {
    return {};
  }
  name = name.substr(0, words.end()[-6].data() - name.data() - 1);
  if (name.ends_with("_" + label)) name.remove_suffix(label.size() + 1);
  return name;
}

// The name before a suffix such as "_clip3" or "-Scene-012", which cutting tools append.
std::string parse_numbered_excerpt(const Sample& sample) {
  const std::string stem = to_lowercase(sample.path.stem().native());
  std::string_view name = stem;
  if (!remove_suffix_pattern(name, "#")) return {};
  const std::vector<std::string_view> words = split_words(name, "_-. ");
  if (words.size() < 2 || !is_among(words.back(), {"clip", "subclip", "part", "seg", "segment",
                                                   "scene", "shot", "chunk"})) {
    return {};
  }
  return stem.substr(0, words.back().data() - name.data() - 1);
}

class GroupInference {
 public:
  GroupInference(const Dataset& dataset, std::span<const size_t> samples)
      : dataset_(dataset), samples_(samples) {
    for (const size_t i : make_indices(samples.size())) {
      groups_.push_back(get_sample(i).group);
      ++class_sizes_[get_sample(i).label];
      if (groups_[i].empty() && get_sample(i).subject.empty()) pending_.push_back(i);
    }
  }

  std::vector<std::string> infer(const Monitor& monitor) && {
    group_by_names();
    group_by_scenes(monitor);
    if (!summaries_.empty()) {
      monitor.warn(escape_unprintable(
          std::format("{}: clips that appear to share a source video or an actor stay on one side "
                      "of each fold: {}. A manifest with a subject column overrides this",
                      dataset_.name, join(summaries_, "; "))));
    }
    return std::move(groups_);
  }

 private:
  using Members = std::vector<size_t>;

  const Sample& get_sample(size_t position) const { return dataset_.samples[samples_[position]]; }

  // A weak cue that joins nearly all of a class describes the class, and would leave no clips to
  // train on when that group is tested.
  bool dominates_class(const Members& members) const {
    std::map<std::string_view, size_t> counts;
    return members.size() > 1 && std::ranges::any_of(members, [&](size_t i) {
             const std::string& label = get_sample(i).label;
             return 4 * ++counts[label] > 3 * class_sizes_.at(label);
           });
  }

  // Assigns `groups`, and summarises those that have more than one file.
  void accept(const std::map<std::string, Members>& groups, std::string_view cue) {
    size_t clip_count = 0;
    size_t group_count = 0;
    std::string example;
    for (const auto& [name, members] : groups) {
      for (const size_t i : members) groups_[i] = name;
      const std::filesystem::path& first = get_sample(members.front()).path;
      const std::filesystem::path& last = get_sample(members.back()).path;
      if (members.size() == 1 || (first == last && !get_sample(members.front()).clip)) continue;
      clip_count += members.size();
      if (group_count++ == 0) {
        example = std::format("{} with {}", first.filename().string(), last.filename().string());
      }
    }
    std::erase_if(pending_, [&](size_t i) { return !groups_[i].empty(); });
    if (group_count == 0) return;
    summaries_.push_back(std::format("{} clips in {} groups by {}, such as {}", clip_count,
                                     group_count, cue, example));
  }

  void group_by_names() {
    std::map<std::string, Members> groups;
    std::map<std::string, Members> numbered;
    for (const size_t i : pending_) {
      if (std::string name = parse_source_name(get_sample(i)); !name.empty()) {
        groups[name].push_back(i);
      } else if (name = parse_numbered_excerpt(get_sample(i)); !name.empty()) {
        numbered[name].push_back(i);
      }
    }
    std::erase_if(numbered, [&](const auto& group) { return dominates_class(group.second); });
    groups.merge(numbered);
    accept(groups, "their file names");
  }

  void group_by_scenes(const Monitor& monitor) {
    std::vector<const Sample*> candidates;
    candidates.reserve(pending_.size());
    for (const size_t i : pending_) candidates.push_back(&get_sample(i));
    std::map<std::string, Members> groups;
    const auto get_name = [&](size_t i) {
      return std::format("scene {} {}", samples_[i], get_sample(i).path.native());
    };
    for (const auto [i, scene] : std::views::zip(pending_, cluster_scenes(candidates, monitor))) {
      groups[get_name(pending_[scene])].push_back(i);
    }
    std::vector<std::string> labels;
    std::erase_if(groups, [&](const auto& group) {
      if (!dominates_class(group.second)) return false;
      labels.push_back(get_sample(group.second.front()).label);
      return true;
    });
    accept(groups, "near-identical scenes");
    for (const size_t i : pending_) groups_[i] = get_name(i);
    if (labels.empty()) return;
    monitor.warn(escape_unprintable(std::format(
        "{}: {} of the classes, such as \"{}\", each have one scene that no other class has, so a "
        "high score may come from the scene and not from the action",
        dataset_.name, labels.size(), labels.front())));
  }

  const Dataset& dataset_;
  std::span<const size_t> samples_;
  std::vector<std::string> groups_;
  // The positions in `samples_` that have no group yet.
  std::vector<size_t> pending_;
  std::map<std::string_view, size_t> class_sizes_;
  std::vector<std::string> summaries_;
};

}  // namespace

std::string parse_source_name(const Sample& sample) {
  const std::filesystem::path& path = sample.path;
  // The name of a directory of frames has no extension, and may contain a dot.
  const std::string stem = has_recording_extension(path) ? path.stem() : path.filename();
  std::string_view name = stem;
  // UCF101 and UCF50: v_Diving_g01_c02. UCF11: v_diving_01_02.
  if (name.starts_with("v_") &&
      (remove_suffix_pattern(name, "_g#_c#") || remove_suffix_pattern(name, "_#_#"))) {
    return stem.substr(0, stem.rfind('_'));
  }
  // Kinetics: a YouTube identifier, then the start and end in seconds.
  if (name.size() == 25 && remove_suffix_pattern(name, "_#_#")) {
    return std::string(name.size() == 11 ? name : "");
  }
  // KTH: person01_boxing_d1_uncomp.
  if (name.starts_with("person") &&
      (remove_suffix_pattern(name, "_d#_uncomp") || remove_suffix_pattern(name, "_d#"))) {
    return stem.substr(0, stem.find('_'));
  }
  // IXMAS: alba1_01_check-watch_cam0_frames_0053_0097.
  if (remove_suffix_pattern(name, "_cam#_frames_#_#")) {
    return stem.substr(0, stem.find_first_of("0123456789"));
  }
  // NTU RGB+D: S001C002P003R001A010_rgb, where P is the performer.
  remove_suffix_pattern(name, "_rgb");
  if (remove_suffix_pattern(name, "S#C#P#R#A#") && name.empty()) {
    return stem.substr(stem.find('P'), stem.find('R') - stem.find('P'));
  }
  return std::string(parse_hmdb_source(stem, sample.label));
}

std::vector<std::string> infer_groups(const Dataset& dataset, std::span<const size_t> samples,
                                      const Monitor& monitor) {
  return GroupInference(dataset, samples).infer(monitor);
}

void assign_groups(Dataset& dataset, const Monitor& monitor) {
  // Test clips must not influence how the training clips are grouped for validation.
  std::vector<size_t> samples = make_indices(dataset.samples.size());
  std::erase_if(samples, [&](size_t i) {
    return !is_among(dataset.samples[i].split, {Split::kNone, Split::kTrain});
  });
  for (auto [i, group] : std::views::zip(samples, infer_groups(dataset, samples, monitor))) {
    dataset.samples[i].group = std::move(group);
  }
}

}  // namespace spikemotion
