#include <benchmark/benchmark.h>

#include <cstdlib>
#include <filesystem>

#include "spikemotion/events/reader.h"

namespace spikemotion {
namespace {

// Decodes a file of $SPIKEMOTION_DATA/event-formats: in chunks, or with argument 1 into one array.
void decode_events(benchmark::State& state, const char* name) {
  const char* directory = std::getenv("SPIKEMOTION_DATA");
  const auto path = std::filesystem::path(directory ? directory : "") / "event-formats" / name;
  if (!exists(path)) return state.SkipWithError("needs event-formats in SPIKEMOTION_DATA");
  int64_t event_count = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    EventReader reader(path);
    if (state.range(0) != 0) event_count += std::ssize(reader.read_all().events);
    while (const auto count = std::ssize(reader.read_chunk())) event_count += count;
  }
  state.SetItemsProcessed(event_count);
}
BENCHMARK_CAPTURE(decode_events, evt2, "evt2.raw")->ArgName("array")->DenseRange(0, 1);
BENCHMARK_CAPTURE(decode_events, evt3, "evt3.raw")->ArgName("array")->DenseRange(0, 1);
BENCHMARK_CAPTURE(decode_events, aedat4, "lz4.aedat4")->ArgName("array")->DenseRange(0, 1);

}  // namespace
}  // namespace spikemotion
