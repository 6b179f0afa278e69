// Spike pooling inside the layer.

#include "snn/equations.h"

namespace spikemotion {
namespace {

TEST(layer, fused_spike_pooling) {
  EXPECT_TRUE(rc::check([] {
    Random random(draw_integer(0, 1 << 30));
    const Extent kernel{draw_integer(1, 2), draw_integer(1, 3), draw_integer(1, 3)};
    const Shape shape{kernel.frames + draw_integer(0, 4), kernel.height + draw_integer(0, 44),
                      kernel.width + draw_integer(0, 36), 2};
    const double density = *rc::gen::element(0.01, 0.5);
    Layer layer =
        make_random_layer(kernel, 2, draw_integer(1, 40), kernel.count() * density, random);
    layer.stride = {draw_integer(1, 2), draw_integer(1, 2), draw_integer(1, 2)};
    layer.inhibition = draw_integer(0, 1) == 1;
    if (draw_integer(0, 1) == 1) round_weights(layer);
    const Spikes input =
        from_spike_times(make_random_times(shape, density, *rc::gen::element(0, 64), random));
    const auto length = [] { return *rc::gen::element(1, 1, 2, 2, 3, 1000); };
    const Extent window{length(), length(), length()};
    Activity separate;
    const Spikes expected = pool_spikes(fire(layer, input, separate), window);
    run_on_every_target([&] {
      Activity fused;
      RC_ASSERT(fire(layer, input, window, fused) == expected && fused == separate);
    });
  }));
}

TEST(layer, fused_spike_pooling_long_rows) {
  Random random(18);
  Layer layer = make_random_layer({1, 2, 2}, 1, 700, 0.6, random);
  layer.inhibition = true;
  const Spikes input = from_spike_times(make_random_times({1, 6, 400, 1}, 0.1, 64, random));
  Activity activity;
  const Spikes expected = pool_spikes(fire(layer, input, activity), {1, 2, 2});
  EXPECT_FALSE(expected.events.empty());
  EXPECT_TRUE(fire(layer, input, {1, 2, 2}, activity) == expected);
}

}  // namespace
}  // namespace spikemotion
