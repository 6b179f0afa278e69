#include "spikemotion/vision/conditioning.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "spikemotion/vision/dense_flow.h"
#include "spikemotion/vision/opencv_view.h"
#include "spikemotion/vision/resample.h"

namespace spikemotion {
namespace {

struct Exposure {
  double mean = 0;
  double deviation = 0;
  // The darkest and the brightest level, in deviations from the mean.
  double low = 0;
  double high = 0;
};

Exposure measure_exposure(const cv::Mat& frame) {
  cv::Scalar mean;
  cv::Scalar deviation;
  cv::meanStdDev(frame, mean, deviation);
  double low = 0;
  double high = 0;
  cv::minMaxLoc(frame, &low, &high);
  const double unit = std::max(deviation[0], 1e-3);
  return {mean[0], deviation[0], (low - mean[0]) / unit, (high - mean[0]) / unit};
}

template <class Range>
double find_quantile(Range&& range, double fraction) {
  std::vector<double> values(std::from_range, std::forward<Range>(range));
  const auto position = values.begin() + std::lround(fraction * (std::ssize(values) - 1.0));
  std::ranges::nth_element(values, position);
  return *position;
}

// The frame without black bars: two equal margins that stay black, beside lines that mostly do not.
cv::Rect find_content(const Volume<uint8_t>& pixels) {
  constexpr int kBlackLevel = 12;
  // Compression smears the edge of a bar.
  constexpr int kEdgeWidth = 2;
  cv::Mat brightest = wrap_frame(pixels, 0).clone();
  for (int t = 1; t < pixels.shape.frames; ++t)
    cv::max(brightest, wrap_frame(pixels, t), brightest);
  if (pixels.shape.channels > 1) cv::cvtColor(brightest, brightest, cv::COLOR_RGB2GRAY);
  const cv::Mat is_lit = brightest > kBlackLevel;
  const cv::Rect lit = cv::boundingRect(is_lit);
  cv::Rect content({}, is_lit.size());
  if (lit.empty() || cv::countNonZero(is_lit(lit)) < 0.8 * lit.area()) return content;
  const auto trim_axis = [](int lit_start, int lit_size, int& start, int& size) {
    const int end_margin = size - lit_start - lit_size;
    if (lit_start < size / 25 + kEdgeWidth || lit_size < size / 4 + 2 * kEdgeWidth ||
        std::abs(lit_start - end_margin) > size / 25 + kEdgeWidth) {
      return;
    }
    start = lit_start + kEdgeWidth;
    size = lit_size - 2 * kEdgeWidth;
  };
  trim_axis(lit.x, lit.width, content.x, content.width);
  trim_axis(lit.y, lit.height, content.y, content.height);
  return content;
}

// The frames that are neither blank nor much brighter or darker than those around them.
std::vector<int> select_exposed_frames(std::span<const Exposure> exposures) {
  constexpr double kMinRelativeContrast = 0.2;
  constexpr double kMinContrast = 0.5;
  constexpr double kMaxBrightnessJump = 25;
  constexpr int kRadius = 3;
  const double contrast =
      find_quantile(std::views::transform(exposures, &Exposure::deviation), 0.75);
  std::vector<int> frames;
  for (int t = 0; t < std::ssize(exposures); ++t) {
    const auto neighbors = exposures | std::views::take(t + kRadius + 1) |
                           std::views::drop(std::max(0, t - kRadius)) |
                           std::views::transform(&Exposure::mean);
    if (exposures[t].deviation > std::max(kMinContrast, kMinRelativeContrast * contrast) &&
        std::abs(exposures[t].mean - find_quantile(neighbors, 0.5)) < kMaxBrightnessJump) {
      frames.push_back(t);
    }
  }
  return frames;
}

// Whether some pixels of some frame differ from the first frame by far more than noise does.
bool has_motion(const Volume<uint8_t>& pixels) {
  constexpr int kMinPixels = 6;
  const auto smooth_frame = [&](int t) {
    cv::Mat smooth;
    cv::blur(wrap_frame(pixels, t), smooth, {5, 5});
    return smooth.reshape(1);
  };
  const cv::Mat first = smooth_frame(0);
  return std::ranges::any_of(std::views::iota(1, pixels.shape.frames), [&](int t) {
    cv::Mat change;
    cv::absdiff(smooth_frame(t), first, change);
    return cv::countNonZero(change > std::clamp(8 * cv::mean(change)[0], 8.0, 24.0)) >= kMinPixels;
  });
}

// The frames that are no repeats. A repeat differs from the frame before it by far less than frames
// of the clip usually do.
std::vector<int> select_distinct_frames(const Volume<uint8_t>& pixels) {
  constexpr double kMaxRelativeChange = 0.12;
  std::vector<int> frames = {0};
  // Flow would take the noise of a motionless scene for motion.
  if (!has_motion(pixels)) return frames;
  std::vector<double> changes;
  for (int t = 1; t < pixels.shape.frames; ++t) {
    changes.push_back(cv::norm(wrap_frame(pixels, t), wrap_frame(pixels, t - 1), cv::NORM_L2));
  }
  const double min_change = kMaxRelativeChange * find_quantile(changes, 0.8);
  double change_since_kept = 0;
  for (const auto [t, change] : std::views::enumerate(changes)) {
    change_since_kept = std::hypot(change_since_kept, change);
    if (change_since_kept <= min_change) continue;
    change_since_kept = 0;
    frames.push_back(static_cast<int>(t) + 1);
  }
  return frames;
}

// The frame at `fraction` of the way from `from` to `to`, along the flow between them.
void interpolate_frame(const cv::Mat& from, const cv::Mat& to, const cv::Mat& flow, float fraction,
                       const cv::Mat& output) {
  const bool is_early = fraction < 0.5F;
  cv::Mat positions = flow * (is_early ? -fraction : 1 - fraction);
  for (int y = 0; y < positions.rows; ++y) {
    for (int x = 0; x < positions.cols; ++x) {
      positions.at<cv::Vec2f>(y, x) += cv::Vec2f(static_cast<float>(x), static_cast<float>(y));
    }
  }
  cv::remap(is_early ? from : to, output, positions, cv::noArray(), cv::INTER_LINEAR,
            cv::BORDER_REPLICATE);
}

// Where repeats are spread through the clip, its true rate is lower than the sampled one.
void drop_repeated_frames(Clip& clip) {
  // A longer run is a pause.
  constexpr int kMaxRun = 3;
  Volume<uint8_t>& pixels = clip.pixels;
  const std::vector<int> frames = select_distinct_frames(pixels);
  const int count = static_cast<int>(frames.size());
  int duration = 0;
  for (int i = 1; i < count; ++i) {
    const int run = frames[i] - frames[i - 1];
    duration += run <= kMaxRun ? run : 1;
    if (frames[i] > i) std::ranges::copy(pixels.frame(frames[i]), pixels.frame(i).begin());
  }
  pixels.shape.frames = count;
  pixels.values.resize(pixels.shape.size());
  if (count > 1) clip.rate *= (count - 1.0) / duration;
}

}  // namespace

Clip condition_clip(const Clip& clip) {
  const cv::Rect content = find_content(clip.pixels);
  std::vector<Exposure> exposures;
  exposures.reserve(clip.pixels.shape.frames);
  for (int t = 0; t < clip.pixels.shape.frames; ++t) {
    exposures.push_back(measure_exposure(wrap_frame(clip.pixels, t)(content).reshape(1)));
  }
  const std::vector<int> frames = select_exposed_frames(exposures);
  const Shape shape{std::max(1, static_cast<int>(frames.size())), content.height, content.width,
                    clip.pixels.shape.channels};
  Clip result{Volume<uint8_t>(shape), clip.rate};
  if (frames.empty()) return result;

  const auto find_median = [&](double Exposure::* member) {
    return find_quantile(std::views::transform(frames, [&](int t) { return exposures[t].*member; }),
                         0.5);
  };
  const double low = find_median(&Exposure::low);
  const double levels_per_deviation = 255 / (find_median(&Exposure::high) - low);
  for (const auto [index, t] : std::views::enumerate(frames)) {
    const double gain = levels_per_deviation / exposures[t].deviation;
    wrap_frame(clip.pixels, t)(content).convertTo(
        wrap_frame(result.pixels, static_cast<int>(index)), CV_8U, gain,
        -gain * exposures[t].mean - low * levels_per_deviation);
  }
  drop_repeated_frames(result);
  return result;
}

Clip restore_rate(Clip clip, double rate) {
  // A smaller stretch changes no speed noticeably.
  constexpr double kMinStretch = 1.3;
  if (rate < kMinStretch * clip.rate) return clip;
  const Volume<uint8_t>& pixels = clip.pixels;
  const Volume<float> flow = compute_dense_flow(to_grey(pixels), /*finest_scale=*/2);
  const int gap_count = pixels.shape.frames - 1;
  Shape shape = pixels.shape;
  shape.frames = cvRound(gap_count * rate / clip.rate) + 1;
  Clip result{Volume<uint8_t>(shape), rate};
  for (int t = 0; t < shape.frames; ++t) {
    const float position = static_cast<float>(t * gap_count) / static_cast<float>(shape.frames - 1);
    const int before = std::min(static_cast<int>(position), gap_count - 1);
    interpolate_frame(wrap_frame(pixels, before), wrap_frame(pixels, before + 1),
                      wrap_frame(flow, before), position - static_cast<float>(before),
                      wrap_frame(result.pixels, t));
  }
  return result;
}

Clip zoom_clip(const Clip& clip, int size, double max_zoom) {
  const Shape& shape = clip.pixels.shape;
  const double zoom = std::min(max_zoom, size / std::sqrt(1.0 * shape.width * shape.height));
  // Halving is an area mean with a fast path, which no other factor has. The rest is linear.
  const int halvings = std::max(0, static_cast<int>(0.1 - std::log2(zoom)));
  const auto scale_side = [&](int side) {
    const int target = std::max(1, cvRound(side * zoom));
    return std::abs(target - (side >> halvings)) <= 1 ? std::max(1, side >> halvings) : target;
  };
  const cv::Size target(scale_side(shape.width), scale_side(shape.height));
  Clip result{Volume<uint8_t>({shape.frames, target.height, target.width, shape.channels}),
              clip.rate};
  for (int t = 0; t < shape.frames; ++t) {
    cv::Mat frame = wrap_frame(clip.pixels, t);
    for (int i = 0; i < halvings && std::min(frame.cols, frame.rows) > 1; ++i) {
      const cv::Size half(frame.cols / 2, frame.rows / 2);
      cv::resize(frame(cv::Rect({}, half * 2)), frame, half, 0, 0, cv::INTER_AREA);
    }
    cv::resize(frame, wrap_frame(result.pixels, t), target);
  }
  return result;
}

}  // namespace spikemotion
