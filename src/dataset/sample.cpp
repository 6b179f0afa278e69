#include <map>
#include <set>

#include "spikemotion/core/error.h"
#include "spikemotion/core/text.h"
#include "spikemotion/dataset/dataset.h"

namespace spikemotion {

ReadOptions Sample::get_read_options() const { return {range, times, crop, input_rate}; }

std::vector<std::string> Dataset::classes() const {
  std::set<std::string_view> labels;
  for (const Sample& sample : samples) labels.insert(sample.label);
  return {labels.begin(), labels.end()};
}

InputType get_input_type(const Sample& sample) {
  if (sample.clip) return InputType::kVideo;
  return sample.recording ? get_input_type(*sample.recording) : detect_input_type(sample.path);
}

InputType get_input_type(const Dataset& dataset) {
  std::map<InputType, std::vector<const Sample*>> samples_by_type;
  const Sample* previous = nullptr;
  InputType type = InputType::kVideo;
  for (const Sample& sample : dataset.samples) {
    // Detection may open the file, and consecutive excerpts mostly share one.
    if (!previous || sample.path != previous->path || sample.clip != previous->clip ||
        sample.recording != previous->recording) {
      type = get_input_type(sample);
    }
    samples_by_type[type].push_back(previous = &sample);
  }
  if (samples_by_type.size() <= 1) return type;
  std::vector<std::string> counts;
  counts.reserve(samples_by_type.size());
  for (const auto& [found_type, samples] : samples_by_type) {
    counts.push_back(std::format("{} of {} (such as {})", samples.size(),
                                 get_input_type_name(found_type), samples.front()->path.string()));
  }
  throw InputError(escape_unprintable(
      std::format("{}: mixed input types: expected all samples to have one type, got {}",
                  dataset.name, join(counts, " and "))));
}

Recording load_recording(const Sample& sample, const Sampling& sampling, const Monitor& monitor,
                         const FrameLimit& get_max_frames) {
  const ReadOptions options = sample.get_read_options();
  if (const Clip* clip =
          sample.clip ? sample.clip.get() : std::get_if<Clip>(sample.recording.get())) {
    return sample_clip(*clip, sampling, options);
  }
  if (sample.recording) return slice_recording(*sample.recording, options);
  return read_recording(sample.path, sampling, options, monitor, get_max_frames);
}

}  // namespace spikemotion
