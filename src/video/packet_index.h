#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

namespace spikemotion::video {

/// The leading packets of a video stream, up to the first whose timestamp is missing or repeated.
struct PacketIndex {
  /// Strictly increasing.
  std::vector<int64_t> timestamps;
  /// The file offset of the last packet.
  int64_t last_position = 0;
  /// Whether a longer scan would add nothing.
  bool is_complete = false;
};

/// Demuxes, without decoding, at least `min_count` packets if the file has them. The indexes of
/// recent files are cached, so that the excerpts of a recording share a scan.
std::shared_ptr<const PacketIndex> get_packet_index(const std::filesystem::path& path,
                                                    int64_t min_count);

}  // namespace spikemotion::video
