#pragma once

#include <opencv2/core/mat.hpp>

#include "synthetic/body.h"

namespace spikemotion::figures {

/// The projection of a body into an image. Pixel centres are at integer coordinates.
struct View {
  /// The point on the ground below the body.
  cv::Point2d origin;
  /// Pixels per body height.
  double scale = 1;
  /// In radians: 0 faces right, and a quarter turn faces the camera.
  double heading = 0;

  cv::Point2d project(Point point) const;
  /// Greater towards the camera.
  double get_depth(Point point) const;
};

void draw_body(cv::Mat& frame, const Body& body, const Pose& pose, const View& view);

/// A square image of a textured wall, and a floor that begins at `horizon`, from 0 to 1.
cv::Mat draw_background(Random random, double horizon);

void add_noise(cv::Mat& frame, double deviation, Random random);

}  // namespace spikemotion::figures
