#include "spikemotion/snn/spikes.h"

#include "snn/cases.h"

namespace spikemotion {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(latency_code, order_and_noise_cutoff) {
  const auto responses = make_volume({1, 2, 2, 2}, {8, 0, 2, -1, NAN, 4, 1e-7F, 6});
  run_on_every_target([&] {
    EXPECT_THAT(to_spike_times(latency_code(responses)).values,
                ElementsAre(0, kNoSpike, 0.75, kNoSpike, kNoSpike, 0.5, kNoSpike, 0.25));
    EXPECT_TRUE(latency_code(Volume<float>({2, 3, 4, 1})).events.empty());
    EXPECT_TRUE(latency_code({}).events.empty());
  });
}

TEST(latency_code, row_widths) {
  Random random(1);
  for (int width = 1; width < 20; ++width) {
    Volume<float> responses({2, 3, width, 3});
    for (float& response : responses.values) response = random.uniform(-1, 1);
    const float largest = *std::max_element(responses.values.begin(), responses.values.end());
    Volume<float> times = responses;
    for (float& value : times.values) value = value > 0 ? 1 - value / largest : kNoSpike;
    run_on_every_target([&] { EXPECT_TRUE(latency_code(responses) == from_spike_times(times)); });
  }
}

TEST(spikes, row_layout) {
  const auto times =
      make_volume({2, 1, 2, 2}, {kNoSpike, 1, 0, kNoSpike, kNoSpike, kNoSpike, 0.5, 0});
  const Spikes spikes = from_spike_times(times);
  EXPECT_THAT(spikes.events,
              ElementsAre(Spike{0, 1, 1}, Spike{1, 0, 0}, Spike{1, 0, 0.5}, Spike{1, 1, 0}));
  EXPECT_THAT(spikes.row_starts, ElementsAre(0, 2, 4));
  EXPECT_TRUE(to_spike_times(spikes) == times);
}

TEST(spikes, invalid_arguments) {
  for (const float time : {NAN, -0.1F, 1.1F, -kNoSpike}) {
    EXPECT_THAT(capture_error_message([&] { from_spike_times(Volume<float>({1, 1, 1, 1}, time)); }),
                HasSubstr("from 0 to 1"));
  }
  EXPECT_EQ(latency_code(Volume<float>({1, 1, 65536, 1}, 1)).events.back().x, 65535);
  EXPECT_THAT(capture_error_message([] { latency_code(Volume<float>({1, 1, 65537, 1})); }),
              HasSubstr("65537"));
  EXPECT_THAT(capture_error_message([] { from_spike_times(Volume<float>({1, 1, 1, 65537})); }),
              HasSubstr("65537"));
  EXPECT_THAT(capture_error_message([] { latency_code(Volume<float>({1, 1, 1, 1}, INFINITY)); }),
              HasSubstr("infinite"));
  EXPECT_THAT(capture_error_message([] { pool_spikes({}, {1, 0, 1}); }), HasSubstr("window"));
}

TEST(pool_spikes, earliest_in_window) {
  Random random(2);
  const Volume<float> times = make_random_times({3, 5, 7, 3}, 0.1, 0, random);
  Volume<float> expected({2, 3, 3, 3}, kNoSpike);
  for (int i = 0; i < static_cast<int>(times.values.size()); ++i) {
    float& earliest = expected.at(i / 105 / 2, i / 21 % 5 / 2, i / 3 % 7 / 3, i % 3);
    earliest = std::min(earliest, times.values[i]);
  }
  EXPECT_TRUE(pool_spikes(from_spike_times(times), {2, 2, 3}) == from_spike_times(expected));
}

}  // namespace
}  // namespace spikemotion
