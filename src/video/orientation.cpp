#include "orientation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace spikemotion::video {
namespace {

// To the nearest quarter turn. The matrix maps (x, y) to (m0 x + m3 y, m1 x + m4 y).
Orientation decode_display_matrix(const uint8_t* bytes, size_t size) {
  std::array<int32_t, 9> m{};
  if (size < sizeof m) return {};
  std::memcpy(m.data(), bytes, sizeof m);
  if (std::fabs(m[1]) > std::fabs(m[0])) return {true, m[3] < 0, m[1] < 0};
  return {false, m[0] < 0, m[4] < 0};
}

// Reads out of range return 0, which ends any parse.
uint32_t read_unsigned(std::string_view bytes, size_t offset, size_t size, bool big_endian) {
  if (offset + size > bytes.size()) return 0;
  uint32_t value = 0;
  for (size_t i = 0; i < size; ++i) {
    value = value << 8 | static_cast<uint8_t>(bytes[offset + (big_endian ? i : size - 1 - i)]);
  }
  return value;
}

// EXIF data is a TIFF header and a directory of 12-byte entries, with no image for libtiff to open.
std::optional<Orientation> parse_exif_orientation(std::string_view exif) {
  constexpr uint32_t kOrientationTag = 0x112;
  if (exif.starts_with("Exif")) exif.remove_prefix(std::min<size_t>(6, exif.size()));
  const auto read_field = [&](size_t offset, size_t size) {
    return read_unsigned(exif, offset, size, exif.starts_with("MM"));
  };
  const size_t directory = read_field(4, 4);
  for (size_t i = 0; i < read_field(directory, 2); ++i) {
    const size_t entry = directory + 2 + 12 * i;
    if (read_field(entry, 2) == kOrientationTag)
      return decode_exif_orientation(read_field(entry + 8, 2));
  }
  return std::nullopt;
}

}  // namespace

Orientation decode_exif_orientation(long tag) {
  return {.transpose = tag >= 5 && tag <= 8,
          .flip_x = tag == 2 || tag == 3 || tag == 6 || tag == 7,
          .flip_y = tag == 3 || tag == 4 || tag == 7 || tag == 8};
}

std::optional<Orientation> get_png_orientation(const AVPacket& packet) {
  const std::string_view png(reinterpret_cast<const char*>(packet.data), packet.size);
  // After the signature, each chunk has a length, a type, data and a checksum.
  for (size_t offset = 8; offset + 12 <= png.size();) {
    const size_t length = read_unsigned(png, offset, 4, true);
    if (png.substr(offset + 4, 4) == "eXIf")
      return parse_exif_orientation(png.substr(offset + 8, length));
    offset += 12 + length;
  }
  return std::nullopt;
}

Orientation get_orientation(const AVStream& stream) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
  const std::span entries(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data);
#else
  const std::span entries(stream.side_data, stream.nb_side_data);
#endif
  for (const AVPacketSideData& entry : entries) {
    if (entry.type == AV_PKT_DATA_DISPLAYMATRIX)
      return decode_display_matrix(entry.data, entry.size);
  }
  return {};
}

std::optional<Orientation> get_orientation(const AVFrame& frame) {
  if (const AVDictionaryEntry* tag = av_dict_get(frame.metadata, "Orientation", nullptr, 0)) {
    return decode_exif_orientation(std::strtol(tag->value, nullptr, 10));
  }
  if (const AVFrameSideData* entry = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX)) {
    return decode_display_matrix(entry->data, entry->size);
  }
  return std::nullopt;
}

}  // namespace spikemotion::video
