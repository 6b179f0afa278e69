// The fixtures were saved by released versions, from generated figures. Never regenerate them.
#include "../../fuzz/readers.h"
#include "model/storage/safetensors.h"
#include "spikemotion/dataset/figures.h"
#include "spikemotion/model/model.h"
#include "support/support.h"

namespace spikemotion {
namespace {

const std::filesystem::path kSourceDirectory = SPIKEMOTION_SOURCE_DIR;

TEST(stored_data, version_1_models) {
  const Scene scene{.width = 64, .height = 48, .rate = 15, .seconds = 1.2};
  const TemporaryDirectory directory;
  const Dataset unseen = write_figures(directory.path(), {{"jump", "wave"}, 4, 1, 1, scene});
  for (const std::string readout : {"svm", "least-squares", "spiking"}) {
    const auto path =
        kSourceDirectory / "tests/fixtures" / ("version-1-" + readout + ".safetensors");
    const Model model = load_model(path);
    EXPECT_EQ(parse_archive(serialize_model(model)).tensors,
              parse_archive(read_file(path, 1 << 20)).tensors);
    EXPECT_EQ(model.network.recipe.streams[0].layers[1].kernel, (Extent{2, 2, 2}));
    const Clip black{Volume<uint8_t>({1, 48, 64, 1})};
    EXPECT_FALSE(predict(model, {.clip = std::make_shared<const Clip>(black)}).unknown) << readout;
    for (const Sample& sample : unseen.samples) {
      if (sample.split != Split::kTest) continue;
      EXPECT_EQ(model.classes[predict(model, sample).label], sample.label) << readout;
    }
  }
}

// A rejected seed gives the fuzzer little coverage. Its findings, named found-*, may be rejected.
TEST(stored_data, fuzz_seeds) {
  for (const auto& entry : fuzz::readers()) {
    for (const auto& file :
         std::filesystem::directory_iterator(kSourceDirectory / "fuzz/seeds" / entry.first)) {
      const std::string bytes = read_file(file, 1 << 20);
      const std::string error_message = capture_error_message([&] { entry.second(bytes); });
      if (!file.path().filename().string().starts_with("found-")) {
        EXPECT_EQ(error_message, "(accepted)") << file.path();
      }
    }
  }
}

}  // namespace
}  // namespace spikemotion
