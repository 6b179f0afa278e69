#include "synthetic/render.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <opencv2/imgproc.hpp>

#include "spikemotion/core/error.h"
#include "spikemotion/core/text.h"
#include "synthetic/drawing.h"

namespace spikemotion {
namespace figures {
namespace {

// The maximum camera offset, in frame widths.
constexpr double kMaxDrift = 0.12;

int count_frames(const Scene& scene) {
  return std::max(1, static_cast<int>(std::lround(scene.rate * scene.seconds)));
}

// A hand-held camera: a slow sway from side to side, and a tremor.
class Camera {
 public:
  Camera(const Scene& scene, Random random)
      : speed_(scene.camera_speed * scene.width),
        drift_(std::min(kMaxDrift * scene.width, speed_)),
        tremor_(std::min(0.02 * scene.height, 0.035 * speed_)),
        phases_{random.uniform(0, 2 * kPi), random.uniform(0, 2 * kPi),
                random.uniform(0, 2 * kPi)} {}

  double get_max_offset() const { return drift_ + tremor_; }

  // In pixels.
  cv::Point2d get_offset(double time) const {
    if (speed_ == 0) return {};
    const double sway = std::sin(phases_[0] + time * kPi / 2 * speed_ / drift_);
    return {drift_ * sway + tremor_ * std::sin(phases_[1] + 13 * time),
            tremor_ * std::sin(phases_[2] + 9 * time)};
  }

 private:
  double speed_;
  double drift_;
  double tremor_;
  double phases_[3];
};

// The figure's position over time. At the edge of the frame it reverses along a half circle.
class Trajectory {
 public:
  Trajectory(const Scene& scene, const Action& action, const Take& take, double max_camera_offset,
             Random random)
      : scale_(scene.figure_height * scene.height * take.body.stature),
        speed_(action.speed ? action.speed(take) * scale_ : 0),
        faces_camera_(action.faces_camera),
        leftwards_(random.uniform_index(2) == 0),
        turn_radius_(0.1 * scale_) {
    const double headroom = std::max(0.0, scene.height - 1.25 * scale_);
    centre_ = {(scene.width - 1) / 2.0,
               scene.height - 0.5 - 0.04 * scale_ - headroom * random.uniform(0.25, 0.6)};
    const double margin = (action.speed ? 0.3 : 0.45) * scale_;
    straight_ = std::max(0.0, scene.width - 2 * (max_camera_offset + margin));
    start_ = std::max(0.0, straight_ - speed_ * scene.seconds) * random.uniform(0.1, 0.9);
  }

  double get_ground_y() const { return centre_.y; }

  View get_view(double time) const {
    const double lap = straight_ + kPi * turn_radius_;
    const double travelled = start_ + speed_ * time;
    const double along = std::fmod(travelled, lap);
    const double turn = std::max(0.0, along - straight_) / turn_radius_;
    const double x = std::min(along, straight_) - straight_ / 2 + turn_radius_ * std::sin(turn);
    const bool left = leftwards_ != (std::fmod(travelled, 2 * lap) >= lap);
    return {.origin = centre_ + cv::Point2d(left ? -x : x, 0),
            .scale = scale_,
            .heading = faces_camera_ ? kPi / 2 : (left ? kPi - turn : turn)};
  }

 private:
  double scale_;
  double speed_;
  bool faces_camera_;
  bool leftwards_;
  double turn_radius_;
  cv::Point2d centre_;
  double straight_;
  double start_;
};

// The background texture, warped to the camera offset.
class Background {
 public:
  Background(const Scene& scene, double ground, Random random)
      : size_(scene.width, scene.height),
        span_((1.1 + 2 * kMaxDrift) * std::max(scene.width, scene.height)) {
    const double horizon = ground + 0.5 - 0.15 * scene.figure_height * scene.height;
    texture_ = draw_background(random, 0.5 + (horizon - scene.height / 2.0) / span_);
  }

  const cv::Mat& render(cv::Point2d offset) {
    if (!view_.empty() && offset == offset_) return view_;
    offset_ = offset;
    const double step = texture_.cols / span_;
    const double middle = (texture_.cols - 1) / 2.0;
    const cv::Matx23d to_texture(step, 0, middle + step * (offset.x - (size_.width - 1) / 2.0), 0,
                                 step, middle + step * (offset.y - (size_.height - 1) / 2.0));
    cv::warpAffine(texture_, view_, to_texture, size_, cv::INTER_LINEAR | cv::WARP_INVERSE_MAP,
                   cv::BORDER_REFLECT);
    return view_;
  }

 private:
  cv::Size size_;
  double span_;
  cv::Mat texture_;
  cv::Point2d offset_;
  cv::Mat view_;
};

void record_joints(const Pose& pose, const View& view, std::span<float> coordinates) {
  size_t next = 0;
  for (const Limb& limb : {pose.legs[0], pose.legs[1], pose.arms[0], pose.arms[1]}) {
    for (const Point& joint : {limb.root, limb.middle, limb.end}) {
      const cv::Point2f projected = view.project(joint);
      coordinates[next++] = projected.x;
      coordinates[next++] = projected.y;
    }
  }
}

}  // namespace

const Action& find_action(std::string_view name) {
  const auto found = std::ranges::find(get_actions(), name, &Action::name);
  if (found == get_actions().end()) {
    fail(R"(figures: unknown action "{}"; did you mean "{}"? The actions are {})",
         escape_unprintable(name), find_nearest_word(name, get_figure_actions()),
         join(get_figure_actions(), ", "));
  }
  return *found;
}

void validate_scene(const Scene& scene) {
  const auto require = [](std::string_view name, double value, double minimum, double maximum) {
    if (value >= minimum && value <= maximum) return;
    fail("figures: {} must be from {} to {}, not {}", name, minimum, maximum, value);
  };
  require("width", scene.width, 16, 8192);
  require("height", scene.height, 16, 8192);
  require("rate", scene.rate, 1, 1000);
  require("seconds", scene.seconds, 0.01, 3600);
  require("figure_height", scene.figure_height, 0.02, 1);
  require("camera_speed", scene.camera_speed, 0, 2);
  require("noise", scene.noise, 0, 100);
  require("the number of pixels in a clip", 1.0 * count_frames(scene) * scene.width * scene.height,
          1, 2e9);
}

}  // namespace figures

const std::vector<std::string>& get_figure_actions() {
  static const std::vector<std::string> kNames = [] {
    std::vector<std::string> names;
    for (const figures::Action& action : figures::get_actions()) names.emplace_back(action.name);
    return names;
  }();
  return kNames;
}

Figure render_figure(std::string_view action, int subject, int take, const Scene& scene,
                     uint64_t seed) {
  using namespace figures;
  const Action& definition = find_action(action);
  validate_scene(scene);
  // No random value depends on the action, so only the figure separates the classes.
  const Random subject_random = Random(seed).fork("figures").fork(subject);
  const Random take_random = subject_random.fork("takes").fork(take);
  const Take parameters(Body(subject_random.fork("body")), take_random.fork("manner"),
                        scene.seconds);
  const Camera camera(scene, take_random.fork("camera"));
  const Trajectory trajectory(scene, definition, parameters, camera.get_max_offset(),
                              take_random.fork("route"));
  Background background(scene, trajectory.get_ground_y(), take_random.fork("background"));
  const Random noise = take_random.fork("noise");

  const int frames = count_frames(scene);
  Figure figure{{Volume<uint8_t>({frames, scene.height, scene.width, 1}), scene.rate},
                Volume<float>({frames, static_cast<int>(get_joint_names().size()), 1, 2})};
  for (int i = 0; i < frames; ++i) {
    const double time = i / scene.rate;
    const Pose pose = definition.pose(parameters, time);
    const cv::Point2d offset = camera.get_offset(time);
    View view = trajectory.get_view(time);
    view.origin -= offset;
    cv::Mat frame(scene.height, scene.width, CV_8U, figure.clip.pixels.frame(i).data());
    background.render(offset).copyTo(frame);
    draw_body(frame, parameters.body, pose, view);
    add_noise(frame, scene.noise, noise.fork(i));
    record_joints(pose, view, figure.joints.frame(i));
  }
  return figure;
}

}  // namespace spikemotion
