#include "spikemotion/experiment/rank_order.h"

#include <algorithm>
#include <optional>

#include "rank_order_data.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/dataset/logos.h"

namespace spikemotion {
namespace {

constexpr int kLogoCount = 80;
constexpr int kSpikeCounts[] = {10, 20, 30, 40, 50};
constexpr ReadoutSettings kNearest{.classifier = ClassifierKind::kNearest};

// The features of a dataset under several encoders, which share the reading and the tracking.
std::vector<Examples> encode_all(Workspace& workspace, Recipe recipe,
                                 const std::vector<EncoderSettings>& encoders) {
  const Examples labelled = get_curve_labels(workspace.dataset());
  const StreamSettings stream = recipe.streams.front();
  recipe.streams.assign(encoders.size(), stream);
  std::vector<Examples> sets(encoders.size(), labelled);
  for (auto [settings, encoder] : std::views::zip(recipe.streams, encoders)) {
    settings.encoder = encoder;
  }
  validate(recipe);
  const std::vector<size_t> samples = make_indices(labelled.labels.size());
  cache_encodings(workspace, recipe, samples);
  const Matrix features = extract(workspace, make_network(recipe), samples).values;
  for (const Block& block : get_feature_blocks(recipe)) {
    Matrix& part = sets[block.stream].features = Matrix(samples.size(), block.size);
    for (const size_t i : samples) {
      std::ranges::copy(features.row(i).subspan(block.begin, block.size), part.row(i).begin());
    }
  }
  return sets;
}

Examples make_pose_examples(const Gaits& gaits, Ordering ordering) {
  Examples examples = get_curve_labels(gaits.videos);
  for (const PoseSequence& joints : gaits.joints) {
    const std::vector<float> row = compute_joint_features(
        normalize_body_poses(joints, PointSettings().frames, true), ordering);
    examples.features.columns = row.size();
    examples.features.values.append_range(row);
    ++examples.features.rows;
  }
  return examples;
}

// One set of points in both orderings.
struct Points {
  std::string data;
  Examples identity;
  Examples sorted;
  bool are_joints = true;

  const Examples& get_default_examples() const { return are_joints ? identity : sorted; }
};

class Experiments {
 public:
  Experiments(const Recipe& recipe, const CurveOptions& options, const Monitor& monitor)
      : result_{recipe, options}, monitor_(monitor) {
    validate(recipe);
    if (recipe.streams.size() != 1 || get_encoder().encoder != Encoder::kRankOrder ||
        recipe.streams.front().normalization == Normalization::kMinMax) {
      fail("recipe {}: the experiments need one rank-order stream, without min-max normalization",
           recipe.name);
    }
    if (options.orders == 0) result_.options.orders = kCurveOrders;
  }

  void compare_classifiers(const Points& points) {
    const Curve nearest =
        compute_curve("nearest neighbour", points.get_default_examples(), kNearest);
    add_figure({2,
                "The nearest neighbour's error",
                points.data,
                "The error falls as samples are added, and twelve define the classes well.",
                {nearest}});
    const auto compute_svm_curve = [&](const std::string& name, Kernel kernel, int degree = 2) {
      ReadoutSettings readout = result_.recipe.readout;
      readout.classifier = ClassifierKind::kSvm;
      readout.kernel = kernel;
      readout.degree = degree;
      if (kernel == Kernel::kSigmoid) {
        // LIBSVM's defaults. Ours saturate this kernel where the samples are far from the origin.
        readout.gamma = 1.0 / static_cast<double>(points.get_default_examples().features.columns);
        readout.offset = 0;
      }
      return compute_curve("SVM, " + name, points.get_default_examples(), readout);
    };
    add_figure(
        {7,
         "Classifiers and kernels",
         points.data,
         "The nearest neighbour does better than the SVMs, which are alike but for the highest "
         "degree.",
         {nearest, compute_svm_curve("linear", Kernel::kLinear),
          compute_svm_curve("degree 2", Kernel::kPolynomial),
          compute_svm_curve("degree 5", Kernel::kPolynomial, 5),
          compute_svm_curve("radial", Kernel::kRadial),
          compute_svm_curve("sigmoid", Kernel::kSigmoid)}});
    add_figure({17,
                "Ordering",
                points.data,
                "Sorting the joints by position adds little error, so they need not be tracked.",
                {compute_curve(points.are_joints ? "by joint" : "by firing rank", points.identity,
                               kNearest),
                 compute_curve("by position", points.sorted, kNearest)}});
  }

  void compare_orders(const Points& points) {
    CurveOptions options = result_.options;
    options.informative = true;
    add_figure({16, "Choice of samples", points.data + ", half of them held out",
                "Taking the most informative samples first gives much less error.",
                compute_learning_curves(points.get_default_examples(), kNearest, options)});
  }

  // `joints` are those of the same clips, if they are known.
  Points compare_spikes(const Dataset& dataset, const std::optional<Points>& joints) {
    std::vector<EncoderSettings> encoders(3, get_encoder());
    encoders[0].points.remove_background = encoders[1].points.remove_background = true;
    encoders[1].points.ordering = Ordering::kIdentity;
    encoders[2].points.remove_background = false;
    for (const int spikes : kSpikeCounts)
      encoders.emplace_back(EncoderSettings(encoders[2])).points.spikes = spikes;
    Workspace workspace(dataset, monitor_);
    const std::vector<Examples> sets = encode_all(workspace, result_.recipe, encoders);
    encode(*load_sample(workspace, 0, result_.recipe.video), {&get_encoder(), 1},
           {&result_.example, 1});

    const std::string data = "spikes of " + dataset.name;
    CurveFigure counts{12, "Spikes a frame", data + ", with the background",
                       "The nearest neighbour with 30 spikes has the least error."};
    for (const auto [k, spike_count] : std::views::enumerate(kSpikeCounts)) {
      counts.curves.push_back(
          compute_curve(std::format("nearest, {}", spike_count), sets[3 + k], kNearest));
    }
    counts.curves.push_back(compute_curve(std::format("SVM, {}", get_encoder().points.spikes),
                                          sets[2], result_.recipe.readout));
    if (joints)
      counts.curves.push_back(compute_curve("nearest, joints", joints->identity, kNearest));
    add_figure(counts);
    add_figure({13,
                "Background removal",
                data,
                "Leaving out the background's spikes lowers the error.",
                {compute_curve("nearest, all spikes", sets[2], kNearest),
                 compute_curve("nearest, actor only", sets[0], kNearest),
                 compute_curve("SVM, all spikes", sets[2], result_.recipe.readout),
                 compute_curve("SVM, actor only", sets[0], result_.recipe.readout)}});
    return {data + ", on the actor only", sets[1], sets[0], false};
  }

  Points encode_joints(const Dataset& dataset) const {
    const Recipe recipe = load_recipe("joints");
    std::vector<EncoderSettings> encoders(2, recipe.streams.front().encoder);
    encoders[1].points.ordering = Ordering::kSorted;
    Workspace workspace(dataset, monitor_);
    const std::vector<Examples> sets = encode_all(workspace, recipe, encoders);
    return {"joints of " + dataset.name, sets[0], sets[1]};
  }

  void classify_stills(const Dataset& dataset, CurveFigure figure) {
    EncoderSettings still = get_encoder();
    still.track = still.points.remove_background = false;
    still.points.frames = 1;
    Workspace workspace(dataset, monitor_);
    const Examples examples = encode_all(workspace, result_.recipe, {still}).front();
    figure.data = "spikes of " + dataset.name;
    figure.curves = {compute_curve("nearest neighbour", examples, kNearest),
                     compute_curve("SVM", examples, result_.recipe.readout)};
    add_figure(figure);
    for (int label = 0; label < examples.classes; ++label) {
      const size_t first = std::ranges::find(examples.labels, label) - examples.labels.begin();
      result_.stills.push_back(
          std::get<Clip>(*load_sample(workspace, first, result_.recipe.video)));
    }
  }

  RankOrderFigures finish() {
    std::ranges::sort(result_.figures, {}, &CurveFigure::number);
    return std::move(result_);
  }

 private:
  const EncoderSettings& get_encoder() const { return result_.recipe.streams.front().encoder; }
  void add_figure(const CurveFigure& figure) { result_.figures.push_back(figure); }

  Curve compute_curve(const std::string& name, const Examples& examples,
                      const ReadoutSettings& readout) const {
    const CurveOptions options{.orders = result_.options.orders, .seed = result_.options.seed};
    Curve curve = compute_learning_curves(examples, readout, options, monitor_).front();
    curve.name = name;
    return curve;
  }

  RankOrderFigures result_;
  const Monitor& monitor_;
};

}  // namespace

RankOrderFigures reproduce_rank_order(const Recipe& recipe, const CurveOptions& options,
                                      const Monitor& monitor) {
  Experiments experiments(recipe, options, monitor);
  const Gaits gaits = generate_gaits(options.seed);
  const Points joints{"joints of " + gaits.videos.name,
                      make_pose_examples(gaits, Ordering::kIdentity),
                      make_pose_examples(gaits, Ordering::kSorted)};
  experiments.compare_classifiers(joints);
  experiments.compare_orders(experiments.compare_spikes(gaits.videos, joints));
  experiments.classify_stills(generate_logos(kLogoCount, options.seed),
                              {19, "Logos against mirrored or warped ones", "",
                               "The SVM's error is close to 0 after 100 training samples."});
  return experiments.finish();
}

RankOrderFigures reproduce_rank_order(const Dataset& dataset, const Recipe& recipe,
                                      const CurveOptions& options, const Monitor& monitor) {
  Experiments experiments(recipe, options, monitor);
  if (std::ranges::all_of(dataset.samples, has_image_extension, &Sample::path)) {
    experiments.classify_stills(
        dataset,
        {21, "Still images", "", "The method cannot tell whether a photograph shows an animal."});
  } else {
    const Points points = get_input_type(dataset) == InputType::kPose
                              ? experiments.encode_joints(dataset)
                              : experiments.compare_spikes(dataset, std::nullopt);
    experiments.compare_classifiers(points);
    experiments.compare_orders(points);
  }
  return experiments.finish();
}

}  // namespace spikemotion
