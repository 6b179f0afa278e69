#include <algorithm>
#include <cmath>

#include "spikemotion/core/random.h"
#include "spikemotion/events/reader.h"
#include "spikemotion/events/writer.h"
#include "support/support.h"

namespace spikemotion {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// An event every 50 us for a second, on a 16x12 sensor.
EventStream generate_noise() {
  Random random(1);
  EventStream stream{.width = 16, .height = 12, .end = 1'000'000};
  for (int64_t t = 0; t < stream.end; t += 50) {
    stream.events.push_back({t, static_cast<uint16_t>(random.uniform_index(16)),
                             static_cast<uint16_t>(random.uniform_index(12)), t % 100 == 0});
  }
  return stream;
}

TEST(event_stream, unsorted_array) {
  const std::vector<Event> events = {{9, 4, 0, 1}, {3, 1, 6, 0}};
  EXPECT_EQ(make_event_stream(events, 0, 0, "array"),
            (EventStream{5, 7, {events[1], events[0]}, 3, 10, 0, false}));
  EXPECT_EQ(capture_error_message([&] { make_event_stream(events, 4, 9, "array"); }),
            "array: expected events within 4x9 pixels, got 5x7");
}

TEST(event_stream, time_range_and_crop) {
  const EventStream stream = generate_noise();
  const ReadOptions options{.times = {0.25, 0.75}, .crop = Region{3, 2, 5, 10}};
  EventStream expected{.width = 5, .height = 10, .start = 250'000, .end = 750'000};
  for (Event event : stream.events) {
    if (event.t < 250'000 || event.t >= 750'000 || event.x < 3 || event.x >= 8 || event.y < 2)
      continue;
    event.x -= 3;
    event.y -= 2;
    expected.events.push_back(event);
  }
  const TemporaryDirectory directory;
  const auto path = directory.write("a.raw", encode_evt2(stream));
  EXPECT_EQ(slice_events(stream, options), expected);
  EXPECT_EQ(read_events(path, options), expected);
  expected.events.clear();
  EXPECT_EQ(scan_event_bounds(path, options), expected);

  const auto get_error = [&](const ReadOptions& invalid) {
    return capture_error_message([&] { read_events(path, invalid); });
  };
  EXPECT_THAT(get_error({.times = {2, 3}}), HasSubstr("duration of 1 s, got 2 s"));
  EXPECT_THAT(get_error({.frames = {2, 3}}), HasSubstr("use start_time"));
  EXPECT_THAT(get_error({.crop = Region{10, 0, 7, 1}}), HasSubstr("within 16x12 pixels"));
}

TEST(event_stream, excerpt_has_size_of_file) {
  std::string text;
  for (int t = 0; t < 5000; ++t) text += std::format("{},0,0,1\n", t);
  text += "5000,30,20,1\n";
  const EventStream stream = EventReader(text, "a.csv", {.times = {0, 2e-6}}, {}).read_all();
  EXPECT_EQ(stream, (EventStream{31, 21, {{0, 0, 0, 1}, {1, 0, 0, 1}}, 0, 2, 0, false}));
}

TEST(event_stream, adjacent_hot_pixels) {
  EventStream stream = generate_noise();
  EXPECT_EQ(remove_hot_pixels(stream), 0);
  EventStream expected = stream;
  std::erase_if(expected.events, [](const Event& event) { return event.x < 2 && event.y == 0; });
  for (int i = 0; i < 4000; ++i) stream.events.push_back({999'999, i % 2 == 0, 0, 1});
  EXPECT_EQ(remove_hot_pixels(stream), 2);
  EXPECT_EQ(stream, expected);
}

TEST(event_simulator, threshold_crossings) {
  // With the dark offset of 8, the second pixel's intensity grows by 4 and then halves.
  Volume<uint8_t> frames({3, 1, 2, 1});
  frames.values = {50, 24, 50, 120, 50, 56};
  const EventStream stream = simulate_events(frames, 10, 0.4 * std::log(4));
  EXPECT_THAT(stream.events, ElementsAre(Event{40'000, 1, 0, 1}, Event{80'000, 1, 0, 1}));
  EXPECT_EQ(stream.end, 300'000);
  frames.values.back() = 0;
  EXPECT_EQ(std::ranges::count(simulate_events(frames, 10, 0.4 * std::log(4)).events, 0, &Event::p),
            4);
}

}  // namespace
}  // namespace spikemotion
