#include <array>
#include <set>
#include <utility>

#include "manifest.h"
#include "spikemotion/core/csv.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/files.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/events/writer.h"
#include "spikemotion/pose/reader.h"
#include "spikemotion/video/writer.h"
#include "synthetic/render.h"

namespace spikemotion {
namespace fs = std::filesystem;
namespace {

// Indexed by InputType.
constexpr std::array<std::string_view, 3> kFigureExtensions = {".avi", ".raw", ".csv"};

struct FigureClip {
  std::string action;
  int subject = 0;
  int take = 0;
  Split split = Split::kNone;
  std::string_view extension;

  std::string get_subject_name() const { return std::format("figure{:02}", subject); }
  std::string get_path() const {
    return std::format("{0}/{1}_{0}_{2}{3}", action, get_subject_name(), take, extension);
  }
};

void validate_set(const FigureSet& set) {
  figures::validate_scene(set.scene);
  if (set.input_type == InputType::kResponses) {
    fail("figures: expected the input_type video, events or pose, got responses");
  }
  std::set<std::string_view> listed;
  for (const std::string& action : set.actions) {
    if (!listed.insert(figures::find_action(action).name).second) {
      fail("figures: the action \"{}\" is listed twice", action);
    }
  }
  if (set.actions.empty() || set.subjects < 1 || set.takes < 1) {
    fail("figures: expected at least 1 action, subject and take, got {}, {} and {}",
         set.actions.size(), set.subjects, set.takes);
  }
  if (set.test_subjects < 0 || set.test_subjects >= set.subjects) {
    fail("figures: test_subjects must be from 0 to {}, not {}", set.subjects - 1,
         set.test_subjects);
  }
  if (1.0 * set.subjects * set.takes * set.actions.size() > kMaxCsvRows) {
    fail("figures: more than the limit of {} clips", kMaxCsvRows);
  }
}

std::vector<FigureClip> plan_clips(const FigureSet& set) {
  std::vector<FigureClip> clips;
  for (const std::string& action : set.actions) {
    for (int subject = 1; subject <= set.subjects; ++subject) {
      Split split = subject > set.subjects - set.test_subjects ? Split::kTest : Split::kTrain;
      if (set.test_subjects == 0) split = Split::kNone;
      for (int take = 1; take <= set.takes; ++take)
        clips.push_back({action, subject, take, split,
                         kFigureExtensions.at(std::to_underlying(set.input_type))});
    }
  }
  return clips;
}

std::string format_manifest(const std::vector<FigureClip>& clips) {
  const bool has_split = clips.front().split != Split::kNone;
  std::string text = has_split ? "path,label,subject,split\n" : "path,label,subject\n";
  for (const FigureClip& clip : clips) {
    text += std::format("{},{},{}{}{}\n", clip.get_path(), clip.action, clip.get_subject_name(),
                        has_split ? "," : "", get_split_name(clip.split));
  }
  return text;
}

// Whether some set of figures has exactly this manifest, so that it contains no user's edits.
bool is_generated(const std::string& text) {
  try {
    const Dataset dataset = parse_manifest(text, "manifest.csv");
    FigureSet set{.actions = {}};
    std::set<std::string_view> subjects;
    std::set<std::string_view> test_subjects;
    for (const Sample& sample : dataset.samples) {
      if (set.actions.empty() || set.actions.back() != sample.label) {
        set.actions.push_back(sample.label);
      }
      subjects.insert(sample.subject);
      if (sample.split == Split::kTest) test_subjects.insert(sample.subject);
    }
    set.subjects = static_cast<int>(subjects.size());
    set.test_subjects = static_cast<int>(test_subjects.size());
    set.takes = static_cast<int>(dataset.samples.size() / subjects.size() / set.actions.size());
    set.input_type = static_cast<InputType>(
        std::ranges::find(kFigureExtensions, dataset.samples.front().path.extension().native()) -
        kFigureExtensions.begin());
    validate_set(set);
    return format_manifest(plan_clips(set)) == text;
  } catch (const InputError&) {
    return false;
  }
}

void write_figure(const fs::path& path, Figure figure, InputType type) {
  const Clip& clip = figure.clip;
  if (type == InputType::kVideo) {
    write_video(path, clip);
  } else if (type == InputType::kEvents) {
    write_file(path, encode_evt2(simulate_events(clip.pixels, clip.rate)));
  } else {
    PoseSequence pose = make_pose_sequence(std::move(figure.joints), clip.rate, path.string());
    pose.point_names = get_joint_names();
    write_file(path, format_pose_csv(pose));
  }
}

}  // namespace

Dataset write_figures(const fs::path& directory, const FigureSet& set, const Monitor& monitor) {
  validate_set(set);
  const fs::path manifest = directory / "manifest.csv";
  std::error_code error;
  if (fs::exists(manifest, error) && !is_generated(read_file(manifest, kMaxCsvBytes))) {
    fail(
        "{}: not a manifest of generated figures, so it is not overwritten; choose another "
        "directory",
        manifest.string());
  }
  for (const std::string& action : set.actions) {
    fs::create_directories(directory / action, error);
    if (error) fail("{}: cannot create: {}", (directory / action).string(), error.message());
  }
  const std::vector<FigureClip> clips = plan_clips(set);
  const std::string text = format_manifest(clips);
  // Written first, so that an interrupted set is recognised and its missing files are reported.
  write_file(manifest, text);

  Progress progress(monitor, "rendering figures", clips.size());
  parallel_for(clips.size(), [&](size_t i) {
    const FigureClip& clip = clips[i];
    write_figure(directory / clip.get_path(),
                 render_figure(clip.action, clip.subject, clip.take, set.scene, set.seed),
                 set.input_type);
    progress.advance();
  });
  return parse_manifest(text, manifest);
}

}  // namespace spikemotion
