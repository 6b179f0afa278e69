#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "spikemotion/model/model.h"

namespace spikemotion {

using Json = nlohmann::ordered_json;

/// File names need not be UTF-8, and JSON must.
inline std::string format_json_line(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

inline Json make_timeline_accuracy_json(const TimelineAccuracy& accuracy) {
  return {{"frame_accuracy", accuracy.frame_accuracy},
          {"macro_f1", accuracy.macro_f1},
          {"segment_f1", accuracy.segment_f1}};
}

}  // namespace spikemotion
