#include "spikemotion/vision/background.h"
#include "support/support.h"

namespace spikemotion {
namespace {

using ::testing::ElementsAre;

TEST(background, temporal_median) {
  Clip clip{Volume<uint8_t>({5, 1, 2, 1})};
  clip.pixels.values = {9, 255, 200, 255, 7, 0, 8, 254, 0, 255};
  EXPECT_THAT(compute_temporal_median(clip.pixels).values, ElementsAre(8, 255));
  EXPECT_THAT(subtract_median_background(clip).pixels.values,
              ElementsAre(129, 128, 255, 128, 127, 0, 128, 127, 120, 128));
}

}  // namespace
}  // namespace spikemotion
