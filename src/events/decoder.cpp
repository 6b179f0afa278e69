#include "decoder.h"

#include <charconv>

#include "spikemotion/core/text.h"

namespace spikemotion::events {

std::string read_text_header(ByteReader& input, char marker, std::string_view last_line) {
  constexpr size_t kMaxHeaderBytes = size_t{16} << 20;
  std::string header;
  while (true) {
    const std::string_view line = input.peek_line();
    // The first binary word can start with the marker too. Prophesee's are not valid UTF-8.
    if (!line.starts_with(marker) || line.contains('\0') || (marker == '%' && !is_utf8(line)))
      break;
    header += to_lowercase(line);
    input.consume(line.size());
    if (trim(line) == last_line) break;
    if (header.size() > kMaxHeaderBytes) fail("header exceeds {} bytes", kMaxHeaderBytes);
  }
  return header;
}

std::optional<int64_t> find_integer(std::string_view text, std::string_view key) {
  const size_t position = text.find(key);
  if (position == std::string_view::npos) return std::nullopt;
  text = trim(text.substr(position + key.size()));
  int64_t value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ec != std::errc()) return std::nullopt;
  return value;
}

void validate_sensor_size(int64_t width, int64_t height) {
  if (std::min(width, height) >= 1 && std::max(width, height) <= kMaxSensorSize) return;
  fail("expected a sensor of 1x1 to {0}x{0} pixels, got {1}x{2}", kMaxSensorSize, width, height);
}

void set_sensor_size(Decoder& decoder, std::optional<int64_t> width,
                     std::optional<int64_t> height) {
  if (!width || !height) return;
  validate_sensor_size(*width, *height);
  decoder.width = static_cast<int>(*width);
  decoder.height = static_cast<int>(*height);
}

}  // namespace spikemotion::events
