#include "spikemotion/pose/reader.h"

#include "internal.h"
#include "spikemotion/core/csv.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/files.h"
#include "spikemotion/core/npy.h"
#include "spikemotion/core/text.h"

namespace spikemotion {
namespace {

PoseSequence parse_pose_array(std::string_view bytes, const std::string& source_name, double rate,
                              const Monitor& monitor) {
  const NpyHeader header = parse_npy_header(bytes, source_name);
  if (header.shape.size() != 3 || header.fields.size() != 1) {
    fail("{}: expected an array of shape (frames, points, 2 or 3), got {} dimensions and {} fields",
         source_name, header.shape.size(), header.fields.size());
  }
  const size_t stated_frame_count = header.shape[0];
  const size_t point_count = header.shape[1];
  const size_t coordinate_count = header.shape[2];
  pose::validate_size(stated_frame_count, point_count, 1, coordinate_count, source_name);

  bytes.remove_prefix(header.data_offset);
  const size_t frame_bytes = point_count * coordinate_count * header.element_size;
  const size_t frame_count = std::min(stated_frame_count, bytes.size() / frame_bytes);
  if (frame_count < stated_frame_count) {
    if (frame_count == 0 || header.is_fortran_order) {
      fail("{}: truncated: expected {} bytes of data, got {}", source_name,
           stated_frame_count * frame_bytes, bytes.size());
    }
    monitor.warn(std::format("{}: truncated; read {} of {} frames", source_name, frame_count,
                             stated_frame_count));
  }

  Volume<float> joints({static_cast<int>(frame_count), static_cast<int>(point_count), 1,
                        static_cast<int>(coordinate_count)});
  for (size_t i = 0; i < joints.values.size(); ++i) {
    const size_t row = i / coordinate_count;
    const size_t index =
        header.is_fortran_order
            ? (i % coordinate_count * point_count + row % point_count) * frame_count +
                  row / point_count
            : i;
    joints.values[i] =
        static_cast<float>(header.fields[0].get_value(&bytes[index * header.element_size]));
  }
  return make_pose_sequence(std::move(joints), rate, source_name);
}

}  // namespace

PoseSequence parse_pose(std::string_view bytes, const std::string& source_name,
                        const ReadOptions& options, const Monitor& monitor) {
  const double rate = pose::resolve_rate(options.input_rate, source_name);
  PoseSequence pose = bytes.starts_with(kNpyMagic)
                          ? parse_pose_array(bytes, source_name, rate, monitor)
                          : pose::parse_pose_table(bytes, source_name, rate, monitor);
  if (options == ReadOptions{.input_rate = options.input_rate}) return pose;
  try {
    return slice_pose(pose, options);
  } catch (const InputError& error) {
    fail("{}: {}", source_name, error.what());
  }
}

PoseSequence read_pose(const std::filesystem::path& path, const ReadOptions& options,
                       const Monitor& monitor) {
  return parse_pose(read_file(path, kMaxPoseFileBytes), path.string(), options, monitor);
}

std::string format_pose_csv(const PoseSequence& pose) {
  const Shape shape = pose.joints.shape;
  std::string text = shape.width > 1 ? "time,track" : "time";
  for (int point = 0; point < shape.height; ++point) {
    const std::string name =
        pose.point_names.empty() ? std::format("point{}", point + 1) : pose.point_names[point];
    for (const char axis : std::string_view("xyz").substr(0, shape.channels)) {
      text += ',' + quote_csv_field(name + '_' + axis);
    }
  }
  for (int t = 0; t < shape.frames; ++t) {
    for (int individual = 0; individual < shape.width; ++individual) {
      text += std::format("\n{:.4f}", pose.times[t]);
      if (shape.width > 1) {
        const std::string& name = pose.individual_names[individual];
        text += ',' + (name.empty() ? std::to_string(individual + 1) : quote_csv_field(name));
      }
      for (int point = 0; point < shape.height; ++point) {
        for (int axis = 0; axis < shape.channels; ++axis) {
          text += std::format(",{:.4f}", pose.joints.at(t, point, individual, axis));
        }
      }
    }
  }
  return text + '\n';
}

bool has_pose_extension(const std::filesystem::path& path) {
  const std::string extension = to_lowercase(path.extension().string());
  return extension == ".csv" || extension == ".npy";
}

}  // namespace spikemotion
