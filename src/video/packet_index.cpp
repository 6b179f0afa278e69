#include "packet_index.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <list>
#include <mutex>

#include "container.h"

namespace spikemotion::video {
namespace {

PacketIndex scan_packets(const std::filesystem::path& path, int64_t max_count) {
  Container container(path);
  const bool has_dts_only = container.has_format("avi");
  const bool may_restart = container.has_format("flv,mpegts");
  // An MPEG-4 packet of this size is a placeholder, which may decode to no frame.
  const int max_placeholder_size =
      container.get_stream().codecpar->codec_id == AV_CODEC_ID_MPEG4 ? 8 : 0;
  const Owned<AVPacket> packet = take_ownership(av_packet_alloc());
  PacketIndex index;
  int64_t previous_dts = AV_NOPTS_VALUE;
  while (std::ssize(index.timestamps) < max_count && container.read_packet(*packet)) {
    const int64_t timestamp = has_dts_only ? packet->dts : packet->pts;
    if (timestamp == AV_NOPTS_VALUE || packet->size <= max_placeholder_size ||
        (may_restart && packet->dts <= previous_dts)) {
      break;
    }
    previous_dts = packet->dts;
    index.timestamps.push_back(timestamp);
    index.last_position = std::max(index.last_position, packet->pos);
  }
  std::ranges::sort(index.timestamps);
  index.timestamps.erase(std::ranges::adjacent_find(index.timestamps), index.timestamps.end());
  index.is_complete = std::ssize(index.timestamps) < max_count;
  return index;
}

struct CacheEntry {
  // Device, inode, size and modification time.
  std::array<int64_t, 5> key{};
  std::mutex mutex;
  std::shared_ptr<const PacketIndex> index;
};

std::shared_ptr<CacheEntry> get_cache_entry(const std::filesystem::path& path) {
  constexpr size_t kMaxEntryCount = 64;
  static std::mutex mutex;
  static std::list<std::shared_ptr<CacheEntry>> entries;
  auto entry = std::make_shared<CacheEntry>();
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return entry;
  entry->key = {static_cast<int64_t>(status.st_dev), static_cast<int64_t>(status.st_ino),
                status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  const std::scoped_lock lock(mutex);
  if (const auto cached = std::ranges::find(entries, entry->key, &CacheEntry::key);
      cached != entries.end()) {
    return *cached;
  }
  if (entries.size() == kMaxEntryCount) entries.pop_front();
  return entries.emplace_back(std::move(entry));
}

}  // namespace

std::shared_ptr<const PacketIndex> get_packet_index(const std::filesystem::path& path,
                                                    int64_t min_count) {
  const std::shared_ptr<CacheEntry> entry = get_cache_entry(path);
  const std::scoped_lock lock(entry->mutex);
  const int64_t cached_count = entry->index ? std::ssize(entry->index->timestamps) : 0;
  if (cached_count < min_count && !(entry->index && entry->index->is_complete)) {
    // Geometric growth keeps the total cost of a file's scans linear.
    const int64_t count = std::max(min_count + min_count / 8, 2 * cached_count);
    entry->index = std::make_shared<const PacketIndex>(scan_packets(path, count));
  }
  return entry->index;
}

}  // namespace spikemotion::video
