#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "spikemotion/experiment/sweep.h"

namespace spikemotion {

/// A CSV file that gains a row for each finished job. A row is known by a digest of all that its
/// result depends on, so sweeps may share a file and never take each other's results.
class SweepJournal {
 public:
  /// With an empty path it finds and writes nothing. Refuses a file that is something else.
  SweepJournal(std::filesystem::path path, const Dataset& dataset, const SweepPlan& plan);

  std::optional<SweepResult> find(const SweepJob& job) const;
  /// From any thread.
  void add(const SweepResult& result);

 private:
  std::string compute_job_digest(const SweepJob& job) const;
  void read_rows(std::string_view text);
  void append_line(const std::string& line);

  std::filesystem::path path_;
  const SweepPlan& plan_;
  std::vector<uint64_t> sample_digests_;
  std::vector<uint64_t> recipe_digests_;
  std::map<std::string, SweepResult, std::less<>> rows_;
  std::mutex mutex_;
};

}  // namespace spikemotion
