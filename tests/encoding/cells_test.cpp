#include <cmath>
#include <numbers>
#include <ranges>

#include "spikemotion/core/random.h"
#include "spikemotion/encoding/fields.h"
#include "support/support.h"

namespace spikemotion {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;

Volume<float> make_random_cells(Shape shape, int min, int max) {
  Random random(1);
  Volume<float> values(shape);
  // Small integers are exact in bfloat16.
  for (float& value : values.values)
    value = std::floor(static_cast<float>(random.uniform(min, max + 1)));
  return values;
}

// The sum of one channel over the square of `size` whose corner is (y, x).
float sum_square(const Volume<float>& values, int t, int y, int x, int channel, int size) {
  float sum = 0;
  for (int i = 0; i < size * size; ++i) sum += values.at(t, y + i / size, x + i % size, channel);
  return sum;
}

TEST(cells, direction_parts_rebuild_vector) {
  constexpr double kStep = std::numbers::pi / 4;
  for (int degrees = 0; degrees < 360; degrees += 5) {
    const double angle = degrees * kStep / 45;
    Volume<float> vector({1, 1, 1, 2});
    vector.values = {static_cast<float>(3 * std::cos(angle)),
                     static_cast<float>(3 * std::sin(angle))};
    // By the law of sines.
    const double remainder = degrees % 45 * kStep / 45;
    std::vector<float> expected(kDirectionCount);
    expected[degrees / 45] = static_cast<float>(3 * std::sin(kStep - remainder) / std::sin(kStep));
    expected[(degrees / 45 + 1) % 8] =
        static_cast<float>(3 * std::sin(remainder) / std::sin(kStep));
    EXPECT_THAT(sum_direction_cells(vector, 1).values, Pointwise(FloatNear(1e-5), expected))
        << degrees;
  }
}

TEST(cells, sums_are_centered) {
  const Volume<float> vectors = make_random_cells({2, 14, 23, 2}, -9, 9);
  const Volume<float> directions = sum_direction_cells(vectors, 1);
  Volume<float> lengths({2, 14, 23, 1});
  for (size_t i = 0; i < lengths.values.size(); ++i) {
    lengths.values[i] = std::hypot(vectors.values[2 * i], vectors.values[2 * i + 1]);
  }
  for (const int pitch : {3, 4}) {
    const auto expect_sums = [&](const Volume<float>& actual, const Volume<float>& pixels) {
      using std::views::iota;
      std::vector<float> expected;
      for (const auto [t, y, x, channel] :
           std::views::cartesian_product(iota(0, 2), iota(0, 14 / pitch), iota(0, 23 / pitch),
                                         iota(0, pixels.shape.channels))) {
        expected.push_back(sum_square(pixels, t, 1 + y * pitch, 1 + x * pitch, channel, pitch));
      }
      EXPECT_THAT(actual.values, Pointwise(FloatNear(1e-3), expected)) << pitch;
    };
    expect_sums(sum_cells(vectors, pitch), vectors);
    expect_sums(sum_direction_cells(vectors, pitch), directions);
    expect_sums(sum_magnitude_cells(vectors, pitch), lengths);
  }
  EXPECT_THAT(sum_cells(Volume<float>({1, 2, 3, 1}, 1), 4).values, ElementsAre(6));
}

TEST(cells, bfloat16_rounds_to_nearest) {
  Volume<float> values({1, 1, 4, 1});
  values.values = {0, -3, 513, 515};
  EXPECT_THAT(from_bfloat16(to_bfloat16(values)).values, ElementsAre(0, -3, 512, 516));
}

TEST(field_set, values_match_equations) {
  for (const auto [channels, coding] : std::views::cartesian_product(
           std::array{3, kDirectionCount},
           std::array{FieldCoding::kSqrt, FieldCoding::kUnit, FieldCoding::kNone})) {
    const Volume<float> base = make_random_cells({9, 8, 10, channels}, 0, 20);
    const CellSettings settings{.sizes = {{1, 8, 8}, {2, 12, 12}}, .coding = coding};
    const FieldSet set({to_bfloat16(base)}, settings, {3, 2, 2}, {});
    // The small cells have a stride of 1 base cell along each axis, and the large ones of 2.
    ASSERT_EQ(set.get_fields().size(), 7U * 5 * 7 + 2U * 2 * 3);
    std::vector<float> actual(set.get_fields().size() * 12 * channels);
    set.read_fields(set.get_fields(), actual.data());
    std::vector<float> expected;
    for (const Field& field : set.get_fields()) {
      const int size = 2 + field.scale;
      const int frame_count = 1 + field.scale;
      std::vector<float> values;
      float energy = 0;
      for (int i = 0; i < 12 * channels; ++i) {
        const int cell = i / channels;
        float sum = 0;
        for (int t = 0; t < frame_count; ++t) {
          sum += sum_square(base, (field.frame + cell / 4) * frame_count + t,
                            field.y + cell / 2 % 2 * size, field.x + cell % 2 * size, i % channels,
                            size);
        }
        values.push_back(coding == FieldCoding::kSqrt ? std::sqrt(sum) : sum);
        energy += values.back() * values.back();
      }
      for (const float value : values) {
        expected.push_back(coding == FieldCoding::kNone ? value : value / std::sqrt(energy));
      }
    }
    EXPECT_THAT(actual, Pointwise(FloatNear(1e-5), expected));
  }
}

TEST(field_set, gate) {
  CellGrid grid{to_bfloat16(Volume<float>({1, 1, 6, 1}, 1)), Volume<float>({1, 1, 6, 1})};
  // The fields of two cells sum to 0, 2, 10, 8 and 0. The threshold is 0.35 x 168 / 20 = 2.94.
  grid.gate.values = {0, 0, 2, 8, 0, 0};
  const auto list_columns = [&](double level, double floor) {
    const FieldSet set(grid, {.gate_level = level, .gate_floor = floor}, {1, 1, 2}, {});
    EXPECT_EQ(set.count_candidates(), 5U);
    return std::vector<int>(std::from_range, std::views::transform(set.get_fields(), &Field::x));
  };
  EXPECT_THAT(list_columns(1, 0), ElementsAre(2, 3));
  EXPECT_THAT(list_columns(0.4, 0), ElementsAre(1, 2, 3));
  EXPECT_THAT(list_columns(0.4, 9), ElementsAre(2));
  grid.cells.values[0] = grid.cells.values[1] = 0;
  EXPECT_THAT(list_columns(0, 0), ElementsAre(1, 2, 3, 4)) << "a field of zeros cannot be coded";
}

TEST(field_set, subsamples_evenly) {
  const FieldSet set({to_bfloat16(Volume<float>({100, 40, 20, 1}, 1))}, {}, {}, {});
  const double expected_count = FieldSet::kMaxFields;
  for (int x = 0; x < 20; ++x) {
    EXPECT_NEAR(std::ranges::count(set.get_fields(), x, &Field::x), expected_count / 20,
                expected_count / 200);
  }
  EXPECT_EQ(set.get_fields().back().frame, 99);
}

TEST(field_set, grid_smaller_than_field) {
  const FieldSet set({to_bfloat16(Volume<float>({1, 1, 1, 1}, 5))}, {}, {4, 1, 3}, {});
  ASSERT_EQ(set.get_fields().size(), 1U);
  std::vector<float> values(12);
  set.read_fields(set.get_fields(), values.data());
  EXPECT_THAT(values, Pointwise(FloatNear(1e-6), {0., .5, 0., 0., .5, 0., 0., .5, 0., 0., .5, 0.}));
  EXPECT_THAT(set.get_center(set.get_fields()[0]), ElementsAre(0.5, 0.5, 0.5));
}

}  // namespace
}  // namespace spikemotion
