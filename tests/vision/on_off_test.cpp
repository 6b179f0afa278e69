#include <algorithm>
#include <cmath>

#include "spikemotion/vision/on_off.h"
#include "support/reference.h"
#include "support/support.h"

namespace spikemotion {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

TEST(on_off, matches_reference) {
  SKIP_WITHOUT_REAL_DATA("reference");
  const ReferenceArray input = reference_array("on_off.json", "frame");
  Volume<float> frame({1, input.shape[0], input.shape[1], 1});
  frame.values = input.values;
  EXPECT_THAT(on_off(frame, {}).values,
              ::testing::Pointwise(::testing::FloatNear(1e-4),
                                   reference_array("on_off.json", "on_off").values));
}

TEST(on_off, flat_frame) {
  for (int level = 0; level < 256; level += 5) {
    const Volume<float> flat({1, 9, 21, 1}, static_cast<float>(level));
    ASSERT_THAT(on_off(flat, {}).values, Each(0.0F)) << level;
  }
}

TEST(on_off, bright_dot) {
  Volume<float> dot({1, 15, 15, 1});
  dot.at(0, 7, 7) = 100;
  const auto compute_center_weight = [](double sigma) {
    double sum = 0;
    for (int i = -3; i <= 3; ++i) sum += std::exp(-i * i / (2 * sigma * sigma));
    return 1 / (sum * sum);
  };
  const Volume<float> responses = on_off(dot, {});
  EXPECT_NEAR(responses.at(0, 7, 7, 0), 100 * (compute_center_weight(1) - compute_center_weight(4)),
              1e-4);
  EXPECT_EQ(responses.at(0, 7, 7, 1), 0);
  EXPECT_GT(responses.at(0, 7, 10, 1), 1);
  const Volume<float> cut = on_off(dot, {.cutoff = 10});
  EXPECT_EQ(std::ranges::count(cut.values, 0.0F), std::ssize(cut.values) - 1);
  EXPECT_EQ(on_off(dot, {.enabled = false}), dot);
  EXPECT_LT(on_off(dot, {.blur = 1}).at(0, 7, 7, 0), responses.at(0, 7, 7, 0) / 2);
}

TEST(on_off, sign_split_and_squash) {
  Volume<float> change({1, 1, 3, 1});
  change.values = {10, -30, 1};
  EXPECT_THAT(on_off(change, {.enabled = false, .cutoff = 2, .squash = true}, true).values,
              ElementsAre(10.0F / 30, 0, 0, 30.0F / 50, 0, 0));
}

}  // namespace
}  // namespace spikemotion
