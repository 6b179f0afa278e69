#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spikemotion/recording/recording.h"

namespace spikemotion {

/// A numeric recipe key of a transform.
struct ParameterSpec {
  std::string_view name;
  double default_value = 0;
  double min = 0;
  double max = 0;
  bool is_integer = false;
  std::string_view help;
};

/// A pose model reads at most this many points.
inline constexpr int kMaxSelectedPoints = 24;

/// What is known of a model's recordings before any is read. Except for video, it is measured on
/// the training recordings, and is the [input] table of the model's recipe.
struct InputSpec {
  /// Of a clip, 1 or 3; of pose, the coordinates; of responses, any number.
  int channels = 1;
  /// False until the other members are set.
  bool is_measured = false;

  /// Events: the typical duration and sensor side.
  double seconds = 1;
  int sensor_size = 1;

  /// Pose: the points in a file, and the indices of those that are read, with their names if any.
  int point_count = 1;
  std::vector<int> point_indices = {0};
  std::vector<std::string> point_names;
  bool has_relations = false;
  /// In the training files' unit; for a recording that never shows two points of one individual.
  double body_size = 1;

  /// Responses.
  bool is_signed = false;
  bool is_spike_times = false;
};

/// Measures `count` recordings of one type, which `load` gives by index. Of pose and events it
/// loads a bounded, evenly spaced subset.
InputSpec measure_input(size_t count, const std::function<Recording(size_t index)>& load);

/// All that a transform depends on besides the recording.
struct Parameters {
  /// By name. An absent parameter has its default.
  std::map<std::string, double, std::less<>> values;
  /// If it is not measured, apply_front_end() measures the recording itself.
  InputSpec input;

  double get(const ParameterSpec& spec) const;
};

/// Describes a (frame, y, x, channel) array.
struct TensorSpec {
  int channels = 1;
  /// Whether values have both signs.
  bool is_signed = false;
  /// Whether mirroring the input flips the array along x, and changes nothing else but signs.
  bool can_mirror = true;
  /// The channel that mirroring negates, such as motion to the right; -1 if there is none.
  int negated_channel = -1;
  /// The length of y if every recording gives the same; otherwise 0.
  int height = 0;
  /// Whether rotating a pose leaves the array unchanged.
  bool ignores_heading = false;
};

class TransformInput;

/// A stage that learns nothing: it turns a recording into a (frame, y, x, channel) array. The
/// transforms of video give values on the 0-255 scale.
struct Transform {
  /// The value of the recipe key front_end.
  std::string_view name;
  InputType input_type = InputType::kVideo;
  std::vector<ParameterSpec> parameters;
  TensorSpec (*get_output_spec)(const InputSpec& input, const Parameters& parameters);
  Volume<float> (*apply)(TransformInput& input, const Parameters& parameters);
};

std::span<const Transform> get_transforms();

/// Throws InputError if no transform has this name.
const Transform& find_transform(std::string_view name);

/// A recording, and the outputs that several transforms of it share. They must have the same
/// Parameters::input. Thread-safe.
class TransformInput {
 public:
  /// `recording` must outlive this object.
  explicit TransformInput(const Recording& recording) : recording_(recording) {}

  const Recording& get_recording() const { return recording_; }
  const Volume<uint8_t>& get_pixels() const { return std::get<Clip>(recording_).pixels; }
  const Volume<uint8_t>& get_grey_pixels();

  /// Applies a transform on the first call with these arguments, and returns its output.
  const Volume<float>& apply_cached(std::string_view name, const Parameters& parameters);

  /// Calls `compute` on the first call with this `key`, and returns its result.
  const Volume<float>& compute_cached(const std::string& key,
                                      const std::function<Volume<float>()>& compute);

 private:
  struct CacheEntry {
    std::mutex mutex;
    std::optional<Volume<float>> output;
  };

  const Recording& recording_;
  std::mutex mutex_;
  Volume<uint8_t> grey_;
  std::map<std::string, CacheEntry> outputs_;
};

struct FrontEndSettings {
  std::string name = "frames";
  Parameters parameters;
};

/// Throws InputError if the transform reads another input type.
Volume<float> apply_front_end(TransformInput& input, const FrontEndSettings& settings);

}  // namespace spikemotion
