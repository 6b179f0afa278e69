#include <cmath>

#include "report/html.h"
#include "report/images.h"
#include "report/plots.h"
#include "report/svg.h"
#include "spikemotion/experiment/inspection.h"
#include "support/support.h"
#include "support/toy_recipe.h"

namespace spikemotion {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(page_parts, escaping) {
  EXPECT_EQ(html::escape("<a b='c'>\"é&\xff"), "&#60;a b=&#39;c&#39;&#62;&#34;é&#38;\\xff");
  EXPECT_EQ(html::make_data_uri("text/plain", "foob"), "data:text/plain;base64,Zm9vYg==");
  EXPECT_EQ(format_csv_table({{"=1+1", "vélo, rapide", "3"}}), "\"'=1+1\",\"vélo, rapide\",3\n");
  EXPECT_EQ(shorten_text("éléphanté", 5), "él…té");
}

TEST(page_parts, axis_ticks) {
  const plot::Axis axis(3, 87, 100, 200);
  EXPECT_THAT(axis.list_ticks(), ElementsAre(0, 20, 40, 60, 80, 100));
  EXPECT_DOUBLE_EQ(axis(25), 125);
  EXPECT_THAT(plot::Axis(1, 2, 0, 1, /*is_integer=*/true).list_ticks(), ElementsAre(1, 2));
}

TEST(page_parts, degenerate_plots) {
  for (const std::string& svg :
       {plot::draw_lines({}), plot::draw_lines({.lines = {{"a", {1, 2}, {5, NAN}}}}),
        plot::draw_bars({.categories = {"a", "b"}, .series = {{"", {0, NAN}}}}),
        plot::draw_heat_map({"", "", {"a"}, {"b"}, Matrix(1, 1), true})}) {
    EXPECT_THAT(svg, Not(ContainsRegex("nan|inf")));
    EXPECT_THAT(svg, HasSubstr("</svg>"));
  }
}

TEST(page_parts, pixel_layout) {
  EXPECT_THAT(image::spread_indices(10, 4), ElementsAre(0, 3, 6, 9));
  Volume<float> on_and_off({2, 1, 1, 2});
  on_and_off.values = {4, 0, 0, 2};
  EXPECT_THAT(image::tile_frames(image::blend_channels(on_and_off, 4), 2, 1).values,
              ElementsAre(255, 128, 0, 255, 255, 255, 0, 64, 128));
}

TEST(inspection, matches_extraction) {
  Recipe recipe = make_toy_recipe();
  set_key(recipe, "streams.spatial.layers", "2");
  Workspace workspace(make_toy_dataset(2));
  const Model model = train(workspace, recipe, make_indices(6), 1);
  const Inspection seen = inspect(model, workspace.dataset().samples[0]);
  const Features used = extract(workspace, model.network, make_indices(1));
  for (size_t s = 0; s < recipe.streams.size(); ++s) {
    const StreamTrace& trace = seen.streams[s];
    EXPECT_EQ(latency_code(trace.responses), std::get<Spikes>(trace.encoded.data));
    ASSERT_EQ(trace.layers.size(), used.statistics[s].size());
    for (size_t depth = 0; depth < trace.layers.size(); ++depth) {
      EXPECT_EQ(trace.layers[depth].output.events.size(),
                used.statistics[s][depth].activity.spikes);
    }
  }
}

}  // namespace
}  // namespace spikemotion
