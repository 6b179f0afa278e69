#pragma once

#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <string_view>

#include "dataset/kth_sequences.h"
#include "dataset/manifest.h"
#include "recording_readers.h"
#include "spikemotion/model/model.h"

/// Each target parses bytes as one file format and uses the result. It may throw only InputError.
namespace spikemotion::fuzz {

inline void read_kth_sequences(std::string_view bytes) {
  for (const auto& video : parse_kth_sequences(bytes, "f")) kth_sample_range(video.second);
}

inline void read_manifest(std::string_view bytes) { parse_manifest(bytes, "f").classes(); }

inline void read_model(std::string_view bytes) {
  const Model model = parse_model(bytes, "f");
  Clip clip{Volume<uint8_t>({3, 12, 12, 1})};
  for (size_t i = 0; i < clip.pixels.values.size(); ++i) {
    clip.pixels.values[i] = static_cast<uint8_t>(i * i % 251);
  }
  predict(model, {.clip = std::make_shared<const Clip>(clip)});
}

inline void read_recipe(std::string_view bytes) {
  const Recipe recipe = parse_recipe(bytes, "f");
  const std::string printed = format_recipe(recipe);
  if (format_recipe(parse_recipe(printed, "f")) != printed) std::abort();
  validate(recipe);
}

/// The fuzz targets, by the name of their directory in seeds/.
inline auto readers() {
  std::map<std::string, std::function<void(std::string_view)>> targets = {
      {"joints", read_joints},     {"kth_sequences", read_kth_sequences},
      {"manifest", read_manifest}, {"model", read_model},
      {"pose", read_pose},         {"recipe", read_recipe}};
  for (const std::string extension : {"aedat", "bin", "csv", "dat", "npy", "npz", "raw"}) {
    targets["events_" + extension] = std::bind_front(read_events, extension);
  }
  return targets;
}

}  // namespace spikemotion::fuzz
