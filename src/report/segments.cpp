#include "spikemotion/report/segments.h"

#include <cmath>
#include <format>

#include "spikemotion/core/text.h"

namespace spikemotion {
namespace {

std::string format_clock_time(double seconds) {
  const long long ms = std::llround(1000 * seconds);
  return std::format("{:02}:{:02}:{:02}.{:03}", ms / 3600000, ms / 60000 % 60, ms / 1000 % 60,
                     ms % 1000);
}

// Cue text is markup with only these three escapes, and ends at an empty line.
std::string escape_cue_text(std::string_view text) {
  std::string escaped;
  for (const char character : escape_unprintable(text)) {
    escaped += character == '&'   ? "&amp;"
               : character == '<' ? "&lt;"
               : character == '>' ? "&gt;"
                                  : std::string(1, character);
  }
  return escaped;
}

}  // namespace

std::string format_segment_text(const std::string& path, const Segment& segment) {
  return std::format("{}\t{}\t{}\t{}\t{:.2f}\n", escape_unprintable(path),
                     format_clock_time(segment.start), format_clock_time(segment.end),
                     escape_unprintable(segment.label), segment.score);
}

std::string format_segment_cue(const Segment& segment) {
  return std::format("\n{} --> {}\n{} ({:.0f}%)\n", format_clock_time(segment.start),
                     format_clock_time(segment.end), escape_cue_text(segment.label),
                     100 * segment.score);
}

}  // namespace spikemotion
