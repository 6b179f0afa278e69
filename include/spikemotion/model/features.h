#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "spikemotion/core/error.h"
#include "spikemotion/core/indices.h"
#include "spikemotion/model/workspace.h"

namespace spikemotion {

struct ExtractOptions {
  /// If there is a flag for each stream, those without one are not run and give zeros.
  std::vector<bool> streams;
  /// Also give the features of each sample's mirror image.
  bool mirrors = false;
};

/// Totals over the samples of one extraction.
struct ExtractionSummary {
  /// For each stream and each of its layers.
  std::vector<std::vector<LayerStatistics>> statistics;
  /// Each sample's duration.
  std::vector<double> seconds;
};

/// Receives one row of features, on any thread. Row i is that of sample i, and row
/// samples.size() + i that of its mirror image.
using RowCallback =
    std::function<void(size_t row, std::span<const float> features, double seconds)>;

/// Runs the network on each sample, and stores no row.
ExtractionSummary extract_rows(Workspace& workspace, const Network& network,
                               std::span<const size_t> samples, const ExtractOptions& options,
                               const RowCallback& callback);

struct Features : ExtractionSummary {
  /// The rows of extract_rows(), in the columns of get_feature_blocks().
  Matrix values;
};

Features extract(Workspace& workspace, const Network& network, std::span<const size_t> samples,
                 const ExtractOptions& options = {});

/// Refuses features that exceed the limit of what is held in memory at once.
void check_feature_memory(const Dataset& dataset, size_t row_count, size_t feature_count);

/// A stream has a layer that receives no spike, emits none or has learnt nothing.
class SilentStream : public InputError {
 public:
  SilentStream(std::string stream, const std::string& message)
      : InputError(message), stream_(std::move(stream)) {}
  const std::string& stream() const { return stream_; }

 private:
  std::string stream_;
};

/// Trains the streams on `samples`, without their labels, and gives those samples' features.
/// Throws SilentStream for a layer that never fires, and warns of a weak one.
Network train_extractor(Workspace& workspace, const Recipe& recipe, std::span<const size_t> samples,
                        uint64_t seed, Features& features, bool mirrors = false);

}  // namespace spikemotion
