#include "spikemotion/dataset/protocol.h"

#include <map>
#include <set>

#include "dataset/manifest.h"
#include "spikemotion/core/indices.h"
#include "spikemotion/core/random.h"
#include "support/support.h"

namespace spikemotion {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class protocols : public ::testing::Test {
 protected:
  Dataset parse_rows(const std::string& rows) const {
    return parse_manifest("path,label,subject,split,start,end\n" + rows, directory / "m.csv");
  }
  std::vector<Fold> create_folds(const Dataset& dataset, Protocol protocol, int k = 5,
                                 uint64_t seed = 1) {
    return make_folds(dataset, protocol, k, seed,
                      {.on_warning = [&](const std::string& text) { warnings.push_back(text); }});
  }
  std::string get_error(const Dataset& dataset, Protocol protocol) {
    return capture_error_message([&] { create_folds(dataset, protocol); });
  }

  TemporaryDirectory directory;
  std::vector<std::string> warnings;
};

TEST_F(protocols, names) {
  EXPECT_EQ(parse_protocol("k-fold"), Protocol::kKFold);
  EXPECT_EQ(get_protocol_name(Protocol::kLeaveOneSubjectOut), "leave-one-subject-out");
  EXPECT_THAT(capture_error_message([] { parse_protocol("kfold"); }),
              HasSubstr("did you mean \"k-fold\""));
}

TEST_F(protocols, default_protocol) {
  Dataset dataset = parse_rows("a,x,ada,train\nb,y,bo,test\n");
  EXPECT_EQ(get_default_protocol(dataset), Protocol::kSplit);
  EXPECT_THAT(training_samples(dataset), ElementsAre(0));
  dataset.protocol = Protocol::kLearningCurve;
  EXPECT_EQ(get_default_protocol(dataset), Protocol::kLearningCurve);
  EXPECT_THAT(get_error(dataset, Protocol::kLearningCurve), HasSubstr("no fixed folds"));
  EXPECT_EQ(get_default_protocol(parse_rows("a,x,ada\nb,y,bo\n")), Protocol::kLeaveOneSubjectOut);
  EXPECT_EQ(get_default_protocol(parse_rows("a,x,ada\nb,y,ada\n")), Protocol::kKFold);
  EXPECT_THAT(training_samples(parse_rows("a,x\nb,y\n")), ElementsAre(0, 1));
}

TEST_F(protocols, validation_split) {
  const std::string rows = "a,x,,train\nb,y,,train\nc,x,,val\n";
  const Fold fold = create_folds(parse_rows(rows + "d,y,,test\n"), Protocol::kSplit).at(0);
  EXPECT_THAT(fold.train, ElementsAre(0, 1));
  EXPECT_THAT(fold.test, ElementsAre(3));
  EXPECT_THAT(warnings, IsEmpty());
  EXPECT_THAT(create_folds(parse_rows(rows), Protocol::kSplit).at(0).test, ElementsAre(2));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("the validation clips are tested")));
}

TEST_F(protocols, shared_subjects_and_untrained_classes) {
  create_folds(parse_rows("a,x,ada,train\nb,y,bo,train\nc,z,ada,test\n"), Protocol::kSplit);
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("both sides"), HasSubstr(": ada")),
                                    HasSubstr("class \"z\" is tested but missing from training")));
}

TEST_F(protocols, unsuitable_datasets) {
  EXPECT_THAT(get_error(parse_rows("a,x\nb,x\n"), Protocol::kKFold),
              HasSubstr("only one class, \"x\""));
  EXPECT_THAT(get_error(parse_rows("a,x\nb,y\n"), Protocol::kSplit),
              HasSubstr("needs a split column"));
  EXPECT_THAT(get_error(parse_rows("a,x\nb,y\n"), Protocol::kLeaveOneSubjectOut),
              HasSubstr("subject column"));
  EXPECT_THAT(get_error(parse_rows("a,x,,train\nb,y,,test\n"), Protocol::kSplit),
              HasSubstr("would train on one class"));
  const Dataset overlapping = parse_rows("a,x,,,1,15\na,y,,,10,19\n");
  EXPECT_THAT(get_error(overlapping, Protocol::kKFold), HasSubstr("cannot be cut into folds"));
  EXPECT_THAT(make_validation_folds(overlapping, Indices{0, 1}, 5, 1), IsEmpty());
  EXPECT_THAT(make_validation_folds(overlapping, {}, 5, 1), IsEmpty());
}

TEST_F(protocols, neighbouring_excerpts) {
  const Dataset dataset = parse_manifest(
      "path,label,split,start_time,end_time\n"
      "a,x,train,0,10\na,y,train,10,20\na,x,test,20,30\na,y,test,100,110\nb,x,test,0,10\n",
      "m.csv");
  const Fold fold = create_folds(dataset, Protocol::kSplit).at(0);
  EXPECT_THAT(fold.train, ElementsAre(0, 1));
  EXPECT_THAT(fold.affected_test, ElementsAre(2));
  EXPECT_THAT(warnings,
              ElementsAre(AllOf(HasSubstr("1 of 3 test clips"), ::testing::EndsWith(": a"))));
  const Dataset named =
      parse_rows("v_x_g01_c01,x,,train\nb,y,,train\nv_x_g02_c01,x,,test\nv_x_g01_c02,x,,test\n");
  EXPECT_THAT(create_folds(named, Protocol::kSplit).at(0).affected_test, ElementsAre(3));
}

TEST_F(protocols, validation_within_one_recording) {
  // Windows of 2 s at steps of 1 s. The class "rare" has a single bout.
  Dataset dataset;
  for (int t = 0; t < 120; ++t) {
    dataset.samples.push_back({.path = "a",
                               .label = t < 20      ? "rare"
                                        : t / 5 % 2 ? "x"
                                                    : "y",
                               .subject = "ada",
                               .times = {1.0 * t, t + 2.0}});
  }
  const std::vector<Fold> folds = make_validation_folds(dataset, make_indices(120), 4, 1);
  ASSERT_EQ(folds.size(), 4);
  for (const Fold& fold : folds) {
    std::set<std::string> trained;
    for (const size_t i : fold.train) {
      trained.insert(dataset.samples[i].label);
      for (const size_t j : fold.test) ASSERT_GE(std::max(i, j) - std::min(i, j), 2);
    }
    EXPECT_THAT(trained, ElementsAre("rare", "x", "y"));
    // Contiguous stretches lose few windows at their borders.
    EXPECT_GE(fold.train.size() + fold.test.size(), 114);
  }
  EXPECT_EQ(create_folds(dataset, Protocol::kKFold, 4).size(), 4);
  EXPECT_THAT(warnings, ::testing::Contains(HasSubstr("neighbouring excerpts")));
}

TEST_F(protocols, validation_of_a_class_with_one_subject) {
  const Dataset dataset = parse_rows("a,x,ada\nb,x,ada\nc,x,bo\nd,x,bo\ne,y,ada\nf,y,ada\n");
  const std::vector<Fold> folds = make_validation_folds(dataset, make_indices(6), 2, 1);
  ASSERT_EQ(folds.size(), 2);
  for (const Fold& fold : folds) {
    EXPECT_THAT(fold.test, ::testing::AnyOf(ElementsAre(0, 1, ::testing::Ge(4)),
                                            ElementsAre(2, 3, ::testing::Ge(4))));
  }
}

TEST_F(protocols, overlapping_ranges) {
  const std::string rows = "a,x,,train,1,50\na,y,,train,5,9\n";
  EXPECT_THAT(training_samples(parse_rows(rows + "a,x,,test,50,\n")), ElementsAre(1));
  EXPECT_THAT(training_samples(parse_rows(rows + "a,x,,test,51,\n")), ElementsAre(0, 1));
  EXPECT_THAT(get_error(parse_rows(rows + "a,x,,test,2,\n"), Protocol::kSplit),
              HasSubstr("every training clip is also a test clip"));
}

TEST_F(protocols, duplicate_files) {
  const std::string bytes(100000, 'v');
  for (const char* name : {"a", "copy", "f/1.png", "g/1.png"}) directory.write(name, bytes);
  directory.write("alike", bytes.substr(1) + "w");
  const std::string rows =
      "a,x,ada,train\nf,y,ada,train\nc,x,ada,train\nd,y,ada,train\nb,y,bo,test\ne,x,bo,test\n";
  for (const Protocol protocol : {Protocol::kSplit, Protocol::kLeaveOneSubjectOut}) {
    const auto trained = [&](const std::string& row) {
      return create_folds(parse_rows(rows + row), protocol).back().train;
    };
    EXPECT_THAT(trained("alike,x,bo,test\n"), ElementsAre(0, 1, 2, 3));
    EXPECT_THAT(trained("g,x,bo,test\n"), ElementsAre(0, 2, 3));
    EXPECT_THAT(trained("copy,x,bo,test\n"), ElementsAre(1, 2, 3));
    EXPECT_THAT(warnings.back(), AllOf(HasSubstr("a is left out"), HasSubstr("copy is tested")));
  }
  EXPECT_THAT(training_samples(parse_rows(rows + "copy,x,bo,test\n")), ElementsAre(1, 2, 3));
}

TEST_F(protocols, duplicate_clips_in_memory) {
  Dataset dataset = parse_rows("a,x,,train\nb,y,,train\nc,x,,test\n");
  const auto fill = [&](size_t i, uint8_t grey) {
    dataset.samples[i].path = "array";
    dataset.samples[i].clip = std::make_shared<Clip>(Clip{Volume<uint8_t>({2, 4, 4, 1}, grey)});
  };
  for (const uint8_t i : {0, 1, 2}) fill(i, i);
  EXPECT_THAT(training_samples(dataset), ElementsAre(0, 1));
  fill(2, 0);
  EXPECT_THAT(training_samples(dataset), ElementsAre(1));
}

TEST_F(protocols, leave_one_subject_out) {
  const auto result =
      create_folds(parse_rows("a,x,bo\nb,x,ada\nc,y,bo\nd,y,ada\n"), Protocol::kLeaveOneSubjectOut);
  ASSERT_EQ(result.size(), 2);
  EXPECT_EQ(result[0].name, "ada");
  EXPECT_THAT(result[0].test, ElementsAre(1, 3));
  EXPECT_THAT(result[0].train, ElementsAre(0, 2));
  EXPECT_EQ(result[1].test, result[0].train);
}

TEST_F(protocols, stratified_k_fold) {
  Dataset dataset;
  for (int i = 0; i < 53; ++i) dataset.samples.push_back({.label = i % 5 == 0 ? "rare" : "common"});
  const std::vector<Fold> result = create_folds(dataset, Protocol::kKFold);
  ASSERT_EQ(result.size(), 5);
  for (const Fold& fold : result) {
    EXPECT_NEAR(fold.test.size(), 10.5, 0.5);
    EXPECT_NEAR(std::ranges::count_if(fold.test, [](size_t i) { return i % 5 == 0; }), 2.5, 0.5);
  }
  EXPECT_EQ(create_folds(dataset, Protocol::kKFold)[0].test, result[0].test);
  EXPECT_NE(create_folds(dataset, Protocol::kKFold, 5, 2)[0].test, result[0].test);
}

TEST_F(protocols, folds_partition_samples) {
  Random random(1);
  for (int trial = 0; trial < 30; ++trial) {
    Dataset dataset;
    Indices chosen;
    for (size_t i = 0; i < 30; ++i) {
      dataset.samples.push_back({.path = directory / std::to_string(random.uniform_index(150)),
                                 .label = std::to_string(i % 3),
                                 .subject = std::to_string(random.uniform_index(15))});
      if (i % 4 != 0) chosen.push_back(i);
    }
    std::map<size_t, int> tested;
    for (const Fold& fold : make_validation_folds(dataset, chosen, 4, trial)) {
      Indices both;
      std::ranges::merge(fold.train, fold.test, std::back_inserter(both));
      EXPECT_EQ(both, chosen);
      EXPECT_FALSE(fold.test.empty());
      for (const size_t i : fold.test) {
        ++tested[i];
        for (const size_t j : fold.train) {
          ASSERT_NE(dataset.samples[i].subject, dataset.samples[j].subject);
          ASSERT_NE(dataset.samples[i].path, dataset.samples[j].path);
        }
      }
    }
    EXPECT_EQ(tested.size(), chosen.size());
    EXPECT_THAT(tested, Each(::testing::Pair(::testing::_, 1)));
  }
}

}  // namespace
}  // namespace spikemotion
