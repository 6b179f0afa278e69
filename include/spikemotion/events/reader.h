#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "spikemotion/core/monitor.h"
#include "spikemotion/events/event_stream.h"

namespace spikemotion {

/// Reads a file in a format of docs/guide/events.md, a chunk at a time, in constant memory. Throws
/// InputError that names the file; warns of one that is truncated or damaged after its first event.
class EventReader {
 public:
  explicit EventReader(const std::filesystem::path& path, const ReadOptions& options = {},
                       const Monitor& monitor = {});
  /// Reads `bytes`, which must outlive the reader. The extension of `name` selects the format.
  EventReader(std::string_view bytes, const std::string& name, const ReadOptions& options,
              const Monitor& monitor);
  ~EventReader();

  /// The next events, valid until the next call; empty only at the end.
  std::span<const Event> read_chunk();

  /// The size and interval of what has been read so far, with no events.
  EventStream get_bounds() const;

  /// All remaining events.
  EventStream read_all();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

EventStream read_events(const std::filesystem::path& path, const ReadOptions& options = {},
                        const Monitor& monitor = {});

/// The size and interval that read_events() would give, with no events, in constant memory.
EventStream scan_event_bounds(const std::filesystem::path& path, const ReadOptions& options = {});

/// Whether the extension, in any case, is that of an event format. Pose shares .csv and .npy.
bool has_event_extension(const std::filesystem::path& path);

/// Whether `head`, the first bytes of a CSV file, begins a table of events.
bool is_event_table(std::string_view head);

}  // namespace spikemotion
