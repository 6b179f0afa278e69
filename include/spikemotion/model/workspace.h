#pragma once

#include <concepts>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "spikemotion/dataset/dataset.h"
#include "spikemotion/model/cache.h"
#include "spikemotion/model/network.h"

namespace spikemotion {

/// A dataset, the context in which work on it runs, and the results that streams, folds, runs and
/// recipes share. What exceeds the memory budget is computed again, with the same result.
class Workspace {
  std::atomic<size_t> free_bytes_;

 public:
  static constexpr size_t kDefaultBudget = size_t{1536} << 20;

  /// The context's monitor receives each distinct warning once.
  Workspace(Dataset dataset, const std::same_as<ExecutionContext> auto& context,
            size_t budget = kDefaultBudget)
      : Workspace(std::move(dataset), context.monitor, budget) {
    context_.device = context.device;
    context_.thread_count = context.thread_count;
  }
  explicit Workspace(Dataset dataset, const Monitor& monitor = {}, size_t budget = kDefaultBudget);

  const Dataset& dataset() const { return dataset_; }
  const ExecutionContext& context() const { return context_; }
  const Monitor& monitor() const { return context_.monitor; }

  Cache<Encoded> encodings{free_bytes_, true};
  // These pay only where recipes vary, as in a sweep.
  Cache<Recording> recordings{free_bytes_, false};
  Cache<Stream> trained_streams{free_bytes_, false};
  Cache<StreamOutput> stream_outputs{free_bytes_, false};

 private:
  Dataset dataset_;
  ExecutionContext context_;
  std::mutex mutex_;
  std::set<std::string> warnings_;
};

/// Equal text means equal results.
std::string format_cache_key(const Sampling& video);
std::string format_cache_key(const EncoderSettings& encoder);

/// A sample's recording. A clip that is too long for `encoders` is refused before it is decoded.
std::shared_ptr<const Recording> load_sample(Workspace& workspace, size_t sample,
                                             const Sampling& video,
                                             std::span<const EncoderSettings> encoders = {});

enum class CacheUse { kRead, kReadAndInsert };

/// One encoding for each of `encoders`.
std::vector<std::shared_ptr<const Encoded>> encode_sample(Workspace& workspace, size_t sample,
                                                          const Sampling& video,
                                                          std::span<const EncoderSettings> encoders,
                                                          CacheUse cache_use);

/// Encodes as many of `samples` as the budget holds, for work that passes over them repeatedly. One
/// InputError lists those that fail.
void cache_encodings(Workspace& workspace, const Recipe& recipe, std::span<const size_t> samples);

/// Throws one InputError that lists those of `samples` that cannot be read.
void check_samples(Workspace& workspace, const Recipe& recipe, std::span<const size_t> samples);

/// Calls `work`. If that throws InputError and some of `samples` cannot be read, the error that is
/// thrown lists those instead.
void run_with_read_errors(Workspace& workspace, const Recipe& recipe,
                          std::span<const size_t> samples, const std::function<void()>& work);

}  // namespace spikemotion
