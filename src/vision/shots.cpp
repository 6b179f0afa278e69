#include "spikemotion/vision/shots.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "spikemotion/video/clip.h"
#include "spikemotion/vision/opencv_view.h"

namespace spikemotion {
namespace {

// A cut changes the image this many times more than the frames on both sides of it do.
constexpr double kCutRatio = 2;
constexpr size_t kCutNeighbours = 3;
// In grey levels, averaged over the frame.
constexpr double kMinCutChange = 0.5;

Volume<float> reduce_frame(const Volume<uint8_t>& frame) {
  const Volume<uint8_t> small = sample_clip({frame}, {.size = 120}).pixels;
  Volume<float> reduced(small.shape);
  std::ranges::copy(small.values, reduced.values.begin());
  cv::GaussianBlur(wrap_frame(reduced, 0), wrap_frame(reduced, 0), {5, 5}, 1);
  return reduced;
}

// Whether some pixels differ by far more than the noise, which the typical pixel shows, or by so
// much that it cannot be noise.
bool has_moved(const Volume<float>& from, const Volume<float>& to) {
  constexpr int kMinPixelCount = 6;
  std::vector<float> changes(to.values.size());
  for (size_t i = 0; i < changes.size(); ++i) changes[i] = std::abs(to.values[i] - from.values[i]);
  const auto middle = changes.begin() + std::ssize(changes) / 2;
  std::ranges::nth_element(changes, middle);
  const float limit = std::clamp(8 * *middle, 12.0F, 30.0F);
  return std::count_if(middle, changes.end(), [limit](float c) { return c > limit; }) >=
         kMinPixelCount;
}

}  // namespace

ShotDetector::ShotDetector(double rate, std::function<void(ShotFrame)> on_frame)
    : frames_per_second_(std::max<size_t>(std::lround(std::min(rate, 240.0)), kCutNeighbours + 1)),
      on_frame_(std::move(on_frame)) {}

void ShotDetector::push(Volume<uint8_t> frame) {
  Volume<float> reduced = reduce_frame(frame);
  Entry entry{{std::move(frame)}, std::move(reduced)};
  if (anchor_.values.empty()) anchor_ = entry.reduced;
  if (!pending_.empty()) {
    entry.change = cv::norm(wrap_frame(entry.reduced, 0), wrap_frame(pending_.back().reduced, 0),
                            cv::NORM_L1) /
                   static_cast<double>(entry.reduced.values.size());
  }
  entry.is_static = !has_moved(anchor_, entry.reduced);
  if (!entry.is_static) anchor_ = entry.reduced;
  pending_.push_back(std::move(entry));
  if (pending_.size() > frames_per_second_) release_oldest();
}

void ShotDetector::finish() {
  // A recording that never moved is still, however short.
  if (past_changes_.empty() && std::ranges::all_of(pending_, &Entry::is_static)) was_still_ = true;
  while (!pending_.empty()) release_oldest();
}

bool ShotDetector::is_still() const {
  return pending_.size() >= frames_per_second_ && std::ranges::all_of(pending_, &Entry::is_static);
}

void ShotDetector::release_oldest() {
  Entry entry = std::move(pending_.front());
  pending_.pop_front();
  double neighbor_change = past_changes_.empty() ? 0 : std::ranges::max(past_changes_);
  // Slow video repeats its frames when resampled, and a repeat is no neighbour.
  size_t neighbor_count = 0;
  for (auto next = pending_.begin(); next != pending_.end() && neighbor_count < kCutNeighbours;
       ++next) {
    neighbor_change = std::max(neighbor_change, next->change);
    if (next->change > 0) ++neighbor_count;
  }
  entry.frame.is_cut = entry.change > std::max(kMinCutChange, kCutRatio * neighbor_change);
  if (entry.change > 0) past_changes_.push_back(entry.change);
  if (past_changes_.size() > kCutNeighbours) past_changes_.pop_front();

  was_still_ = entry.frame.is_still = is_still() || (was_still_ && entry.is_static);
  on_frame_(std::move(entry.frame));
}

}  // namespace spikemotion
