#include "spikemotion/model/recipe.h"

#include "support/support.h"

namespace spikemotion {
namespace {

using ::testing::HasSubstr;

std::string capture_parse_error(const std::string& toml) {
  return capture_error_message([&] { validate(parse_recipe(toml, "mine.toml")); });
}

TEST(recipe, builtin_round_trip) {
  ASSERT_GE(get_builtin_recipe_names().size(), 8U);
  for (const std::string& name : get_builtin_recipe_names()) {
    const Recipe recipe = load_recipe(name);
    validate(recipe);
    EXPECT_EQ(recipe.name, name);
    EXPECT_EQ(format_recipe(parse_recipe(format_recipe(recipe), "x")), format_recipe(recipe));
  }
}

TEST(recipe, shared_tables) {
  const Recipe recipe = parse_recipe(
      "\xef\xbb\xbf[stream]\r\ncutoff = 10\r\n[layer]\r\nfilters = 7\r\n"
      "[[streams]]\r\nname = 'b \"é\"'\r\n"
      "[[streams]]\r\nname = 'a'\r\ncutoff = 0.5\r\n[[streams.layers]]\r\nkernel = 3\r\n"
      "[[streams.layers]]\r\nkernel = [2, 1, 4]\r\nfilters = 9\r\n",
      "directory/mine.toml");
  EXPECT_EQ(recipe.name, "mine");
  EXPECT_EQ(recipe.streams[0].encoder.on_off.cutoff, 10);
  EXPECT_EQ(recipe.streams[0].layers[0].filters, 7);
  EXPECT_EQ(recipe.streams[1].encoder.on_off.cutoff, 0.5);
  EXPECT_EQ(recipe.streams[1].layers[0].kernel, (Extent{1, 3, 3}));
  EXPECT_EQ(recipe.streams[1].layers[1].kernel, (Extent{2, 1, 4}));
  EXPECT_EQ(parse_recipe(format_recipe(recipe), "x").streams[0].name, "b \"é\"");
}

TEST(recipe, parse_errors) {
  const std::string stream = "[[streams]]\nname = 'a'\n";
  EXPECT_EQ(capture_parse_error(stream + "cutof = 1"),
            "mine.toml: line 3: unknown key 'cutof'; the nearest is 'cutoff'");
  EXPECT_EQ(capture_parse_error("[layer]\nfilters = 0\n" + stream),
            "mine.toml: line 2: filters must be an integer from 1 to 1024, not 0");
  EXPECT_THAT(capture_parse_error("[layer]\nfilters = 2.5\n" + stream), HasSubstr("an integer"));
  EXPECT_THAT(capture_parse_error(stream + "cutoff = nan"), HasSubstr("cutoff must be a number"));
  EXPECT_THAT(capture_parse_error(stream + "filters = 8"), HasSubstr("belongs in a [layer] table"));
  EXPECT_THAT(capture_parse_error(stream + "front_end = 'flo'"), HasSubstr("optical-flow"));
  EXPECT_THAT(capture_parse_error(stream + "on_off = 1"), HasSubstr("true or false"));
  EXPECT_THAT(capture_parse_error(stream + "on_off_size = 4"), HasSubstr("must be odd"));
  EXPECT_THAT(capture_parse_error(stream + "pool = [64, 64, 64]"), HasSubstr("limit"));
  EXPECT_THAT(capture_parse_error(stream + stream), HasSubstr("a name of its own"));
  EXPECT_THAT(capture_parse_error("[streams]\nname = 'a'"), HasSubstr("double brackets"));
  std::string nested = "[a";
  while (nested.size() < 800000) nested += ".a";
  EXPECT_THAT(capture_parse_error(nested + "]"), HasSubstr("limit of 4000 dots"));
  EXPECT_THAT(capture_parse_error(""), HasSubstr("at least one"));
  EXPECT_THAT(capture_parse_error("a = ["), HasSubstr("mine.toml: line 1: not valid TOML"));
  EXPECT_THAT(capture_error_message([] { load_recipe("spacial"); }), HasSubstr("'spatial'"));
}

TEST(recipe, set_key_paths) {
  Recipe recipe = load_recipe("two-stream-3d");
  set_key(recipe, "kernel", "7");
  EXPECT_EQ(recipe.streams[0].layers[0].kernel, (Extent{1, 7, 7}));
  EXPECT_EQ(recipe.streams[1].layers[0].kernel, (Extent{2, 7, 7}));
  set_key(recipe, "streams.3d.layers", "2");
  set_key(recipe, "streams.3d.layers.2.filters", "5");
  set_key(recipe, "streams.spatial.front_end", "early-fusion");
  EXPECT_EQ(recipe.streams[0].layers.size(), 1U);
  EXPECT_EQ(recipe.streams[1].layers[0].filters, 64);
  EXPECT_EQ(recipe.streams[1].layers[1].filters, 5);
  EXPECT_EQ(recipe.streams[0].encoder.front_end.name, "early-fusion");
  EXPECT_EQ(recipe.streams[1].encoder.front_end.name, "frames");
  EXPECT_THAT(capture_error_message([&] { set_key(recipe, "layer.filtres", "1"); }),
              HasSubstr("the nearest is 'layer.filters'"));
}

TEST(recipe, key_reference_is_current) {
  EXPECT_EQ(read_file(SPIKEMOTION_SOURCE_DIR "/docs/reference/recipe-keys.md", 1 << 20),
            format_recipe_key_reference())
      << "run: build/spikemotion recipe --keys > docs/reference/recipe-keys.md";
}

}  // namespace
}  // namespace spikemotion
