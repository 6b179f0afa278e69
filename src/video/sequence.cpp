#include <algorithm>
#include <ranges>
#include <utility>

#include "source.h"

namespace spikemotion::video {
namespace {

class Sequence : public Source {
 public:
  Sequence(std::string name, int64_t count, double rate, std::function<Image(int64_t)> load_image,
           std::span<const double> times)
      : name_(std::move(name)),
        count_(count),
        rate_(rate),
        load_image_(std::move(load_image)),
        times_(times) {}

  std::string get_name() const override { return name_; }
  double get_rate() const override { return rate_; }
  double get_duration() const override { return get_time(count_ - 1) + 1 / rate_; }
  bool has_more_frames_than(int64_t count) const override { return count_ > count; }

  std::optional<SourceFrame> read_frame() override {
    if (next_index_ == count_) return std::nullopt;
    const int64_t index = next_index_++;
    return SourceFrame{get_time(index), [this, index] { return load_image_(index); }};
  }

  int64_t seek_to_frame(int64_t index) override { return next_index_ = std::min(index, count_); }

  void seek_to_time(double time) override {
    const auto indices = std::views::iota(0, static_cast<int>(count_));
    const auto later =
        std::ranges::partition_point(indices, [&](int index) { return get_time(index) < time; });
    next_index_ = std::max<int64_t>(later - indices.begin() - 1, 0);
  }

 private:
  double get_time(int64_t index) const { return times_.empty() ? index / rate_ : times_[index]; }

  std::string name_;
  int64_t count_;
  double rate_;
  std::function<Image(int64_t)> load_image_;
  std::span<const double> times_;
  int64_t next_index_ = 0;
};

}  // namespace

std::unique_ptr<Source> open_sequence(std::string name, int64_t count, double rate,
                                      std::function<Image(int64_t)> load_image,
                                      std::span<const double> times) {
  return std::make_unique<Sequence>(std::move(name), count, rate, std::move(load_image), times);
}

}  // namespace spikemotion::video
