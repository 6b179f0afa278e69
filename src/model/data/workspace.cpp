#include "spikemotion/model/workspace.h"

#include <utility>

#include "data/error_context.h"
#include "recipes/keys.h"
#include "spikemotion/core/overloaded.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/core/text.h"
#include "spikemotion/model/adaptation.h"

namespace spikemotion {
namespace {

size_t count_bytes(const Recording& recording) {
  return std::visit(
      Overloaded{
          [](const Clip& clip) { return clip.pixels.values.capacity(); },
          [](const EventStream& stream) { return stream.events.capacity() * sizeof(Event); },
          [](const PoseSequence& pose) { return pose.joints.values.size() * sizeof(float); },
          [](const ResponseSequence& own) { return own.values.values.size() * sizeof(float); }},
      recording);
}

std::vector<EncoderSettings> list_encoders(const Recipe& recipe) {
  return {std::from_range, std::views::transform(recipe.streams, &StreamSettings::encoder)};
}

// Calls read(sample) for each, and throws one InputError for all that fail.
void read_samples(Workspace& workspace, std::span<const size_t> samples,
                  const std::function<void(size_t)>& read) {
  std::vector<std::string> errors(samples.size());
  Progress progress(workspace.monitor(), "reading clips", samples.size());
  parallel_for(samples.size(), [&](size_t i) {
    try {
      read(samples[i]);
    } catch (const InputError& error) {
      errors[i] = error.what();
    }
    progress.advance();
  });
  std::erase(errors, "");
  if (!errors.empty()) throw InputError(summarize_errors(errors));
}

}  // namespace

Workspace::Workspace(Dataset dataset, const Monitor& monitor, size_t budget)
    : free_bytes_(budget), dataset_(std::move(dataset)), context_(monitor) {
  context_.monitor.on_warning = [this, monitor](const std::string& message) {
    std::unique_lock lock(mutex_);
    const bool is_new = warnings_.insert(message).second;
    lock.unlock();
    if (is_new) monitor.warn(message);
  };
}

std::string format_cache_key(const Sampling& video) { return format_keys(video); }

std::string format_cache_key(const EncoderSettings& encoder) {
  return format_keys(encoder) + format_input(encoder.front_end.parameters.input);
}

std::shared_ptr<const Recording> load_sample(Workspace& workspace, size_t sample,
                                             const Sampling& video,
                                             std::span<const EncoderSettings> encoders) {
  const std::string key = format_cache_key(video);
  if (auto cached = workspace.recordings.find(key, sample)) return cached;
  const Sample& source = workspace.dataset().samples[sample];
  const InputType type = encoders.empty() ? get_input_type(source) : encoders[0].get_input_type();
  if (type != get_input_type(source)) {
    fail("{}: the recipe expects {} input, got {}", source.path.string(), get_input_type_name(type),
         get_input_type_name(get_input_type(source)));
  }
  // Where the recipe sets the length, the error is not the file's, and encode() reports it.
  const auto get_max_frames = [&](const Shape& frame) {
    return video.frames > 0 ? INT64_MAX : count_max_frames(frame, encoders);
  };
  auto recording = std::make_shared<const Recording>(
      load_recording(source, video, workspace.monitor(), get_max_frames));
  workspace.recordings.insert(key, sample, recording, count_bytes(*recording));
  return recording;
}

std::vector<std::shared_ptr<const Encoded>> encode_sample(Workspace& workspace, size_t sample,
                                                          const Sampling& video,
                                                          std::span<const EncoderSettings> encoders,
                                                          CacheUse cache_use) {
  const std::string video_key = format_cache_key(video);
  std::vector<std::string> keys;
  std::map<std::string, std::shared_ptr<const Encoded>> results;
  std::vector<EncoderSettings> missing;
  std::vector<std::string> missing_keys;
  for (const EncoderSettings& encoder : encoders) {
    const std::string& key = keys.emplace_back(video_key + format_cache_key(encoder));
    const auto [entry, is_new] = results.emplace(key, workspace.encodings.find(key, sample));
    if (!is_new || entry->second) continue;
    missing.push_back(encoder);
    missing_keys.push_back(key);
  }
  if (!missing.empty()) {
    const auto recording = load_sample(workspace, sample, video, missing);
    std::vector<Encoded> encoded = run_for_sample(workspace.dataset().samples[sample],
                                                  [&] { return encode(*recording, missing); });
    for (const auto& [key, value] : std::views::zip(missing_keys, encoded)) {
      const auto result = results[key] = std::make_shared<const Encoded>(std::move(value));
      if (cache_use == CacheUse::kReadAndInsert) {
        workspace.encodings.insert(key, sample, result, result->count_bytes());
      }
    }
  }
  return {std::from_range, std::views::transform(keys, [&](auto& key) { return results[key]; })};
}

void cache_encodings(Workspace& workspace, const Recipe& recipe, std::span<const size_t> samples) {
  // Each fold adapts the recipe, and caches the encodings of its own.
  if (needs_adaptation(recipe)) return;
  const std::vector<EncoderSettings> encoders = list_encoders(recipe);
  read_samples(workspace, samples, [&](size_t sample) {
    if (workspace.encodings.is_full()) return;
    encode_sample(workspace, sample, recipe.video, encoders, CacheUse::kReadAndInsert);
  });
}

void check_samples(Workspace& workspace, const Recipe& recipe, std::span<const size_t> samples) {
  const std::vector<EncoderSettings> encoders = list_encoders(recipe);
  read_samples(workspace, samples, [&](size_t sample) {
    // A recipe that is not adapted yet cannot encode.
    if (needs_adaptation(recipe)) {
      load_sample(workspace, sample, recipe.video, encoders);
    } else {
      encode_sample(workspace, sample, recipe.video, encoders, CacheUse::kRead);
    }
  });
}

void run_with_read_errors(Workspace& workspace, const Recipe& recipe,
                          std::span<const size_t> samples, const std::function<void()>& work) {
  try {
    workspace.context().run(work);
  } catch (const InputError&) {
    check_samples(workspace, recipe, samples);
    throw;
  }
}

}  // namespace spikemotion
