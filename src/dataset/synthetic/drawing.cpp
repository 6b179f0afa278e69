#include "synthetic/drawing.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <opencv2/imgproc.hpp>
#include <vector>

namespace spikemotion::figures {
namespace {

class ShapeRenderer {
 public:
  ShapeRenderer(cv::Mat& frame, const View& view) : frame_(frame), view_(view) {}

  // Fills the convex hull of two discs.
  void draw_capsule(Point from, double from_radius, Point to, double to_radius, double grey) {
    constexpr int kFractionBits = 8;
    const cv::Point2d ends[] = {view_.project(from), view_.project(to)};
    const double radii[] = {to_pixel_radius(from_radius), to_pixel_radius(to_radius)};
    const double length = cv::norm(ends[0] - ends[1]);
    const cv::Point2d along = length > 0 ? (ends[0] - ends[1]) / length : cv::Point2d(1, 0);
    cv::Point2d spoke(along.y, -along.x);
    outline_.clear();
    for (const int end : {0, 1}) {
      const int sides = 2 + static_cast<int>(1.5 * std::sqrt(radii[end]));
      const double cosine = std::cos(std::numbers::pi / sides);
      const double sine = std::sin(std::numbers::pi / sides);
      for (int corner = 0;; ++corner) {
        outline_.emplace_back((ends[end] + spoke * radii[end]) * (1 << kFractionBits));
        if (corner == sides) break;
        spoke = {spoke.x * cosine - spoke.y * sine, spoke.x * sine + spoke.y * cosine};
      }
    }
    cv::fillConvexPoly(frame_, outline_.data(), static_cast<int>(outline_.size()), grey,
                       cv::LINE_AA, kFractionBits);
  }

  void draw_disc(Point centre, double radius, double grey) {
    draw_capsule(centre, radius, centre, radius, grey);
  }

 private:
  // OpenCV's anti-aliased edges lie outside the outline, which would thicken small figures.
  double to_pixel_radius(double radius) const { return std::max(radius * view_.scale - 0.6, 0.0); }

  cv::Mat& frame_;
  const View& view_;
  std::vector<cv::Point> outline_;
};

double blend_with_grey(double grey, double fraction) { return grey + (128 - grey) * fraction; }

void draw_leg(ShapeRenderer& renderer, const Body& body, const Pose& pose, int side,
              double attenuation) {
  const Limb& leg = pose.legs[side];
  const double grey = blend_with_grey(body.trousers, attenuation);
  renderer.draw_capsule(leg.end - Point(0.005, 0.012, 0), 0.024, pose.toes[side], 0.015,
                        blend_with_grey(body.hair, attenuation));
  renderer.draw_capsule(leg.middle, 0.034 * body.thickness, leg.end + (leg.middle - leg.end) * 0.08,
                        0.023 * body.thickness, grey);
  renderer.draw_capsule(leg.root, 0.049 * body.thickness, leg.middle, 0.034 * body.thickness, grey);
}

void draw_arm(ShapeRenderer& renderer, const Body& body, const Limb& arm, double attenuation) {
  // Differs slightly from the shirt, so that an arm is visible in front of it.
  const double sleeve = blend_with_grey(body.shirt, 0.2 + attenuation);
  const double skin = blend_with_grey(body.skin, attenuation);
  const Point hand = arm.end + (arm.end - arm.middle) * 0.15;
  renderer.draw_capsule(arm.root, 0.031 * body.thickness, arm.middle, 0.025 * body.thickness,
                        sleeve);
  renderer.draw_capsule(arm.middle, 0.023 * body.thickness, arm.end, 0.017 * body.thickness,
                        body.long_sleeves ? sleeve : skin);
  renderer.draw_disc(hand, 0.024, skin);
}

void draw_trunk(ShapeRenderer& renderer, const Body& body, const Pose& pose) {
  const Point neck = (pose.arms[0].root + pose.arms[1].root) / 2;
  const Point pelvis = (pose.legs[0].root + pose.legs[1].root) / 2;
  const Point spine = neck - pelvis;
  renderer.draw_capsule(neck, 0.025, pose.head, 0.025, body.skin);
  renderer.draw_capsule(pose.arms[0].root, 0.032, pose.arms[1].root, 0.032, body.shirt);
  for (const int side : {0, 1}) {
    const Point chest = neck + (pose.arms[side].root - neck) * 0.42 - spine * 0.13;
    const Point waist = pelvis + (pose.legs[side].root - pelvis) * 0.7 + spine * 0.16;
    renderer.draw_capsule(chest, 0.062 * body.thickness, waist, 0.056 * body.thickness, body.shirt);
  }
  const double radius = body.head_radius();
  renderer.draw_disc(pose.head + Point(-0.008, 0.006, 0), 0.92 * radius, body.hair);
  renderer.draw_capsule(pose.head + Point(0.012, -0.004, 0), 0.72 * radius,
                        pose.head + Point(0.02, -0.03, 0), 0.58 * radius, body.skin);
}

}  // namespace

cv::Point2d View::project(Point point) const {
  const double right = point.x * std::cos(heading) + point.z * std::sin(heading);
  return origin + cv::Point2d(right, -point.y) * scale;
}

double View::get_depth(Point point) const {
  return point.x * std::sin(heading) - point.z * std::cos(heading);
}

void draw_body(cv::Mat& frame, const Body& body, const Pose& pose, const View& view) {
  ShapeRenderer renderer(frame, view);
  const double left_depth = view.get_depth({0, 0, 1});
  const int near = left_depth > 0 ? 0 : 1;
  const int far = 1 - near;
  const double attenuation = 0.25 * std::abs(left_depth);
  const bool side_on = std::abs(left_depth) > 0.3;
  if (side_on) draw_arm(renderer, body, pose.arms[far], attenuation);
  draw_leg(renderer, body, pose, far, attenuation);
  draw_leg(renderer, body, pose, near, 0);
  draw_trunk(renderer, body, pose);
  if (!side_on) {
    // Both arms are in front of the trunk, and one may cross the other.
    const int behind = view.get_depth(pose.arms[0].end) > view.get_depth(pose.arms[1].end) ? 1 : 0;
    draw_arm(renderer, body, pose.arms[behind], 0);
    draw_arm(renderer, body, pose.arms[1 - behind], 0);
  } else {
    draw_arm(renderer, body, pose.arms[near], 0);
  }
}

cv::Mat draw_background(Random random, double horizon) {
  constexpr int kSide = 256;
  const int floor = std::clamp(static_cast<int>(horizon * kSide), 1, kSide - 1);
  cv::Mat background(kSide, kSide, CV_32F, random.uniform(112, 143));
  for (int panel = 0; panel < 7; ++panel) {
    const cv::Rect2d panel_bounds{random.uniform(-0.1, 1) * kSide, random.uniform(0, floor),
                                  random.uniform(0.04, 0.25) * kSide,
                                  random.uniform(0.08, 0.4) * kSide};
    cv::Mat area = background(cv::Rect(panel_bounds) & cv::Rect(0, 0, kSide, floor));
    const double shade = random.uniform(-14, 14);
    if (!area.empty()) area += shade;
  }
  background.rowRange(floor, kSide) += random.uniform(-18, 18);
  cv::RNG generator(random.bits());
  cv::Mat layer;
  for (const int cells : {5, 16, 48, 96}) {
    cv::Mat coarse(cells, cells, CV_32F);
    generator.fill(coarse, cv::RNG::NORMAL, 0, random.uniform(2, 5.5));
    cv::resize(coarse, layer, background.size(), 0, 0, cv::INTER_CUBIC);
    background += layer;
  }
  background.convertTo(background, CV_8U);
  return background;
}

void add_noise(cv::Mat& frame, double deviation, Random random) {
  // Sampling a normal value per pixel would dominate the rendering time, so each row reads a random
  // slice of one table, in units of 1/4096.
  static const cv::Mat kNormal = [] {
    cv::Mat table(1, 1 << 18, CV_16S);
    cv::RNG(1).fill(table, cv::RNG::NORMAL, 0, 4096);
    return table;
  }();
  const auto gain = static_cast<int16_t>(std::lround(deviation * 256));
  const int width = frame.cols;
  for (int y = 0; y < frame.rows; ++y) {
    const int16_t* normal = kNormal.ptr<int16_t>() + random.uniform_index(kNormal.cols - width);
    uint8_t* row = frame.ptr(y);
    for (int x = 0; x < width; ++x) {
      const auto sixteenths = static_cast<int16_t>((normal[x] * gain) >> 16);
      const auto noisy = static_cast<int16_t>(row[x] + ((sixteenths + 8) >> 4));
      row[x] = static_cast<uint8_t>(std::clamp<int16_t>(noisy, 0, 255));
    }
  }
}

}  // namespace spikemotion::figures
