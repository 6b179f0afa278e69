#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spikemotion/recording/recording.h"
#include "spikemotion/video/reader.h"

namespace spikemotion {

enum class Split { kNone, kTrain, kValidation, kTest };

enum class Protocol { kSplit, kLeaveOneSubjectOut, kKFold, kLearningCurve };

struct Sample {
  std::filesystem::path path;
  std::string label;
  /// Empty if unknown.
  std::string subject;
  Split split = Split::kNone;
  FrameRange range;
  /// Frames in memory, which are used instead of the file; `path` then only names them.
  std::shared_ptr<const Clip> clip;
  /// As `clip`, for any input type. At most one of the two is set.
  std::shared_ptr<const Recording> recording;
  TimeRange times;
  std::optional<Region> crop;
  /// The frame rate of an input that states none; 0 if unknown.
  double input_rate = 0;
  /// Samples of one group stay on one side of a fold. If `group` and `subject` are both empty, it
  /// is inferred from the file's name or its first frame.
  std::string group;

  ReadOptions get_read_options() const;
};

struct Dataset {
  /// The name in messages.
  std::string name;
  std::vector<Sample> samples;
  /// The protocol that its authors prescribe, if any.
  std::optional<Protocol> protocol;
  /// Whether the samples are labelled intervals of longer recordings.
  bool is_annotated = false;
  /// Whether unannotated time is unknown, rather than `no action`.
  bool is_partly_annotated = false;
  /// The `path` and `times` of each interval that was removed from `samples` because two classes
  /// share it. Its label is unknown, so it must be neither learnt as `no action` nor scored.
  std::vector<Sample> ambiguous_intervals;

  /// The distinct labels, sorted.
  std::vector<std::string> classes() const;
};

/// Reads a manifest, an annotation table, a file list, or a directory of class directories or of
/// annotation tables; see docs/guide/datasets.md. One InputError summarises all errors.
Dataset read_dataset(const std::filesystem::path& path, const Monitor& monitor = {});

InputType get_input_type(const Sample& sample);

/// The type of all samples; kVideo if there is none. Throws InputError if they differ.
InputType get_input_type(const Dataset& dataset);

/// The part of its file or of its recording in memory that `sample` selects. `sampling` applies to
/// video, and `get_max_frames` to video files.
Recording load_recording(const Sample& sample, const Sampling& sampling = {},
                         const Monitor& monitor = {}, const FrameLimit& get_max_frames = {});

}  // namespace spikemotion
