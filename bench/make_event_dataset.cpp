// make_event_dataset DATASET OUTPUT_DIRECTORY: simulates an event camera on each clip of a video
// dataset, and writes the recordings with a manifest.
#include <array>
#include <print>
#include <ranges>
#include <utility>

#include "spikemotion/core/csv.h"
#include "spikemotion/core/files.h"
#include "spikemotion/dataset/dataset.h"
#include "spikemotion/events/writer.h"

// NOLINTNEXTLINE(bugprone-exception-escape): format strings are checked at compile time.
int main(int argument_count, char** arguments) try {
  using namespace spikemotion;
  if (argument_count != 3) {
    std::println(stderr, "usage: make_event_dataset DATASET OUTPUT_DIRECTORY");
    return 2;
  }
  constexpr std::array kSplitNames = {"", "train", "validation", "test"};
  const std::filesystem::path output_directory = arguments[2];
  create_directories(output_directory);
  const Dataset dataset = read_dataset(arguments[1]);
  std::string manifest = "path,label,subject,split\n";
  for (const auto& [index, sample] : std::views::enumerate(dataset.samples)) {
    const auto clip = std::get<Clip>(load_recording(sample));
    const std::string name = std::format("{}.raw", index);
    write_file(output_directory / name, encode_evt2(simulate_events(clip.pixels, clip.rate)));
    manifest += std::format("{},{},{},{}\n", name, quote_csv_field(sample.label),
                            quote_csv_field(sample.subject),
                            kSplitNames.at(std::to_underlying(sample.split)));
  }
  write_file(output_directory / "manifest.csv", manifest);
} catch (const std::exception& error) {
  std::println(stderr, "{}", error.what());
  return 1;
}
