#include <optional>

#include "readout/clusters.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/linalg/linear_algebra.h"

namespace spikemotion {
namespace {

class feature_table : public ::testing::Test {
 protected:
  feature_table() {
    if (const char* value = std::getenv("TMPDIR")) previous_tmpdir_ = value;
    setenv("TMPDIR", directory.path().c_str(), 1);
  }
  ~feature_table() override {
    previous_tmpdir_ ? setenv("TMPDIR", previous_tmpdir_->c_str(), 1) : unsetenv("TMPDIR");
  }

  TemporaryDirectory directory;

 private:
  std::optional<std::string> previous_tmpdir_;
};

TEST_F(feature_table, file_matches_memory) {
  const Examples examples = make_clusters(20, 2, 1, 4200);
  FeatureTable table(20, 4200, 0);
  EXPECT_TRUE(std::filesystem::is_empty(directory.path())) << "the open file must have no name";
  parallel_for(20, [&](size_t row) { table.write_row(row, examples.features.row(row)); });
  EXPECT_TRUE(view_table(table).read_all() == examples.features);
  for (const Solver solver : {Solver::kGram, Solver::kBlocks}) {
    const ReadoutSettings settings{.classifier = ClassifierKind::kLeastSquares, .solver = solver};
    const TrainingSet set{view_table(table), examples.labels, 2};
    EXPECT_EQ(fit_classifier(set, settings, 1)->compute_scores(examples.features),
              fit_classifier(examples, settings, 1)->compute_scores(examples.features));
  }
}

TEST_F(feature_table, unusable_directory) {
  std::filesystem::remove(directory.path());
  EXPECT_THAT(capture_error_message([] { const FeatureTable table(1024, 1024, 0); }),
              ::testing::StartsWith(directory.path().string() + ": cannot store 4 MB"));
  EXPECT_EQ(capture_error_message([] { const FeatureTable table(1024, 1024); }), "(accepted)");
}

TEST_F(feature_table, weighted_view) {
  Matrix values(3, 4);
  values.values = {1, 2, 3, 4, 0, 0, 0, 5, 6, 7, 8, 9};
  const FeatureTable table(values);
  const FeatureView view{&table, {2, 1, 0}, {{3, 1, 2}, {0, 2}}};
  EXPECT_THAT(view.read_all().values, ::testing::ElementsAre(18, 6, 7, 10, 0, 0, 8, 1, 2));
  EXPECT_THAT(view.compute_gram().values,
              ::testing::ElementsAre(409, 180, 164, 180, 100, 80, 164, 80, 69));
}

}  // namespace
}  // namespace spikemotion
