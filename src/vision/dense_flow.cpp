#include "spikemotion/vision/dense_flow.h"

#include <algorithm>
#include <opencv2/video/tracking.hpp>

#include "spikemotion/core/parallel.h"
#include "spikemotion/core/vectorize.h"
#include "spikemotion/vision/flow.h"
#include "spikemotion/vision/opencv_view.h"

namespace spikemotion {
namespace {

// Rows (1, x, y) and columns (flow x, flow y), with x and y from 0 to 1.
using AffineMotion = cv::Matx<double, 3, 2>;

// Iteratively reweighted least squares from the median, which ignores an actor that covers less
// than half of the frame.
AffineMotion estimate_camera_motion(const cv::Mat& flow) {
  constexpr int kSampleStep = 6;
  constexpr int kIterations = 4;
  constexpr double kInlierVariance = 0.05;
  std::vector<cv::Vec3d> positions;
  std::array<std::vector<float>, 2> samples;
  for (int y = (flow.rows - 1) % kSampleStep / 2; y < flow.rows; y += kSampleStep) {
    for (int x = (flow.cols - 1) % kSampleStep / 2; x < flow.cols; x += kSampleStep) {
      positions.emplace_back(1, 1.0 * x / flow.cols, 1.0 * y / flow.rows);
      for (const int axis : {0, 1}) samples[axis].push_back(flow.at<cv::Vec2f>(y, x)[axis]);
    }
  }
  AffineMotion motion;
  for (const int axis : {0, 1}) {
    std::vector<float> values = samples[axis];
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    motion(0, axis) = *middle;
  }
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    cv::Matx33d normal = cv::Matx33d::eye() * 1e-6;
    AffineMotion right_side;
    for (size_t i = 0; i < positions.size(); ++i) {
      const cv::Matx12d residual =
          cv::Matx12d(samples[0][i], samples[1][i]) - positions[i].t() * motion;
      const double spread = 1 + residual.ddot(residual) / kInlierVariance;
      const cv::Vec3d weighted = positions[i] / (spread * spread);
      normal += weighted * positions[i].t();
      right_side += weighted * residual;
    }
    motion += normal.solve(right_side, cv::DECOMP_LU);
  }
  return motion;
}

void subtract_frame_motion(const cv::Mat& flow, std::span<float> output) {
  const cv::Matx<float, 3, 2> motion = estimate_camera_motion(flow);
  const cv::Matx12f step = motion.row(1) * (1.0F / static_cast<float>(flow.cols));
  for (int y = 0; y < flow.rows; ++y) {
    const cv::Matx12f start = motion.row(0) + motion.row(2) * (1.0F * y / flow.rows);
    const float* input = flow.ptr<float>(y);
    float* __restrict row = &output[2 * static_cast<size_t>(y) * flow.cols];
    for (int x = 0; x < flow.cols; ++x) {
      row[2 * x] = input[2 * x] - start(0) - step(0) * static_cast<float>(x);
      row[2 * x + 1] = input[2 * x + 1] - start(1) - step(1) * static_cast<float>(x);
    }
  }
}

template <int kChannels, class Value>
SPIKEMOTION_VECTORIZE void differentiate_row(const Value* above, const Value* row,
                                             const Value* below, int width,
                                             float* __restrict output) {
  const auto differentiate = [&](int left, int x, int right) {
    output[2 * x] = 0.5F * static_cast<float>(row[right * kChannels] - row[left * kChannels]);
    output[2 * x + 1] = 0.5F * static_cast<float>(below[x * kChannels] - above[x * kChannels]);
  };
  for (int x = 1; x < width - 1; ++x) differentiate(x - 1, x, x + 1);
  differentiate(0, 0, std::min(1, width - 1));
  differentiate(std::max(0, width - 2), width - 1, width - 1);
}

template <int kChannels, class Value>
Volume<float> differentiate_frames(const Volume<Value>& values, int channel) {
  const auto [frames, height, width, channels] = values.shape;
  CV_Assert(channels == kChannels);
  Volume<float> gradient({frames, height, width, 2});
  for (int t = 0; t < frames; ++t) {
    for (int y = 0; y < height; ++y) {
      differentiate_row<kChannels>(
          &values.at(t, std::max(y - 1, 0), 0, channel), &values.at(t, y, 0, channel),
          &values.at(t, std::min(y + 1, height - 1), 0, channel), width, &gradient.at(t, y, 0));
    }
  }
  return gradient;
}

}  // namespace

Volume<float> compute_dense_flow(const Volume<uint8_t>& grey, int finest_scale) {
  // OpenCV's pyramid fails on smaller frames.
  const int min_side = 24 << finest_scale;
  constexpr int kPairsInBatch = 16;
  Volume<float> flow(get_frame_pair_shape(grey.shape, 2));
  const cv::Rect bounds(0, 0, grey.shape.width, grey.shape.height);
  const auto pad_frame = [&](int t) {
    cv::Mat padded;
    cv::copyMakeBorder(wrap_frame(grey, t), padded, 0, std::max(0, min_side - bounds.height), 0,
                       std::max(0, min_side - bounds.width), cv::BORDER_REPLICATE);
    return padded;
  };
  const int pair_count = grey.shape.frames - 1;
  parallel_for((pair_count + kPairsInBatch - 1) / kPairsInBatch, [&](size_t batch) {
    const auto search = cv::DISOpticalFlow::create(cv::DISOpticalFlow::PRESET_ULTRAFAST);
    search->setFinestScale(finest_scale);
    const int first = static_cast<int>(batch) * kPairsInBatch;
    for (int t = first; t < std::min(first + kPairsInBatch, pair_count); ++t) {
      // A matrix that is not empty would be taken as the initial flow.
      cv::Mat field;
      search->calc(pad_frame(t), pad_frame(t + 1), field);
      field(bounds).copyTo(wrap_frame(flow, t));
    }
  });
  return flow;
}

Volume<float> subtract_camera_motion(const Volume<float>& flow) {
  Volume<float> result(flow.shape);
  for (int t = 0; t < flow.shape.frames; ++t) {
    subtract_frame_motion(wrap_frame(flow, t), result.frame(t));
  }
  return result;
}

Volume<float> compute_compensated_change(const Volume<uint8_t>& grey, const Volume<float>& flow) {
  // In pixels. Less is the estimate's noise, and warping would only blur the frame.
  constexpr double kMinShift = 0.05;
  Volume<float> change(get_frame_pair_shape(grey.shape, 1));
  const double width = grey.shape.width;
  const double height = grey.shape.height;
  cv::Mat warped;
  for (int t = 0; t + 1 < grey.shape.frames; ++t) {
    const AffineMotion motion = estimate_camera_motion(wrap_frame(flow, t));
    const cv::Matx23d map(1 + motion(1, 0) / width, motion(2, 0) / height, motion(0, 0),
                          motion(1, 1) / width, 1 + motion(2, 1) / height, motion(0, 1));
    const bool moves = cv::norm(motion, cv::NORM_INF) > kMinShift;
    if (moves) {
      // What leaves the view keeps the earlier frame's pixels, and so does not change.
      wrap_frame(grey, t).copyTo(warped);
      cv::warpAffine(wrap_frame(grey, t + 1), warped, map, warped.size(),
                     cv::INTER_LINEAR | cv::WARP_INVERSE_MAP, cv::BORDER_TRANSPARENT);
    }
    cv::subtract(moves ? warped : wrap_frame(grey, t + 1), wrap_frame(grey, t),
                 wrap_frame(change, t), cv::noArray(), CV_32F);
  }
  return change;
}

Volume<float> compute_gradient(const Volume<float>& values, int channel) {
  return values.shape.channels == 1 ? differentiate_frames<1>(values, channel)
                                    : differentiate_frames<2>(values, channel);
}

Volume<float> compute_gradient(const Volume<uint8_t>& grey) {
  return differentiate_frames<1>(grey, 0);
}

Volume<float> blur_frames(Volume<float> frames, double sigma) {
  const int size = 2 * cvRound(2 * sigma) + 1;
  for (int t = 0; t < frames.shape.frames; ++t) {
    cv::GaussianBlur(wrap_frame(frames, t), wrap_frame(frames, t), {size, size}, sigma);
  }
  return frames;
}

}  // namespace spikemotion
