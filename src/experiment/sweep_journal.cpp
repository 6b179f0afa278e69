#include "sweep_journal.h"

#include <cerrno>
#include <cstring>
#include <fstream>

#include "spikemotion/core/csv.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/files.h"
#include "spikemotion/core/text.h"
#include "spikemotion/dataset/directory_contents.h"
#include "spikemotion/dataset/name_parts.h"

namespace spikemotion {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kColumns = "job,setting,seed,fold,part,correct,tested,failure";

uint64_t compute_sample_digest(const Sample& sample) {
  Random digest = Random(0).fork(sample.label).fork(sample.subject);
  digest = digest.fork(sample.range.first).fork(sample.range.last);
  if (sample.clip) {
    const Volume<uint8_t>& pixels = sample.clip->pixels;
    return digest
        .fork(std::format("{} {} {} {}", pixels.shape.height, pixels.shape.width,
                          pixels.shape.channels, sample.clip->rate))
        .fork({reinterpret_cast<const char*>(pixels.values.data()), pixels.values.size()})
        .bits();
  }
  // A missing file is reported when it is read.
  std::error_code ignored_error;
  for (const fs::path& file : fs::is_directory(sample.path, ignored_error)
                                  ? list_directory(sample.path).images
                                  : Paths{sample.path}) {
    digest = digest.fork(get_real_path(file))
                 .fork(fs::file_size(file, ignored_error))
                 .fork(fs::last_write_time(file, ignored_error).time_since_epoch().count());
  }
  return digest.bits();
}

}  // namespace

SweepJournal::SweepJournal(fs::path path, const Dataset& dataset, const SweepPlan& plan)
    : path_(std::move(path)), plan_(plan) {
  if (path_.empty()) return;
  require_writable(path_);
  for (const Sample& sample : dataset.samples)
    sample_digests_.push_back(compute_sample_digest(sample));
  for (const SweepSetting& setting : plan.settings) {
    recipe_digests_.push_back(Random(0).fork(format_recipe(setting.recipe)).bits());
  }
  const std::string text = fs::is_regular_file(path_) ? read_file(path_, kMaxCsvBytes) : "";
  if (text.empty()) {
    write_file(path_, std::string(kColumns) + '\n');
    return;
  }
  // A last row with no line end is truncated, perhaps in the middle of a number.
  const size_t complete_size = text.find_last_of("\r\n") + 1;
  read_rows(std::string_view(text).substr(0, complete_size));
  if (complete_size < text.size()) fs::resize_file(path_, complete_size);
}

void SweepJournal::read_rows(std::string_view text) {
  const CsvTable table(
      text, path_.string(),
      [](const std::vector<std::string>& names) { return join(names, ",") == kColumns; },
      std::format("a sweep's columns ({}); name another results file", kColumns));
  for (const CsvRow& row : table.rows()) {
    // Rows that were added since a spreadsheet saved it with semicolons are computed again.
    const auto correct = parse_number_after("", row.cell(5));
    const auto tested = parse_number_after("", row.cell(6));
    if (!correct || !tested || *correct > *tested) continue;
    rows_[row.cells[0]] = {
        {}, static_cast<size_t>(*correct), static_cast<size_t>(*tested), std::string(row.cell(7))};
  }
}

std::string SweepJournal::compute_job_digest(const SweepJob& job) const {
  Random digest = Random(recipe_digests_[job.setting]).fork(plan_.seed(job));
  const Fold& fold = plan_.fold(job);
  for (const Indices* side : {&fold.train, &fold.test}) {
    digest = digest.fork(side->size());
    for (const size_t sample : *side) digest = digest.fork(sample_digests_[sample]);
  }
  // The prefix keeps a spreadsheet from taking it for a number.
  return std::format("j{:016x}", digest.bits());
}

std::optional<SweepResult> SweepJournal::find(const SweepJob& job) const {
  if (rows_.empty()) return std::nullopt;
  const auto row = rows_.find(compute_job_digest(job));
  if (row == rows_.end() || row->second.tested != plan_.fold(job).test.size()) return std::nullopt;
  SweepResult result = row->second;
  result.job = job;
  return result;
}

void SweepJournal::add(const SweepResult& result) {
  if (path_.empty()) return;
  const SweepJob& job = result.job;
  append_line(
      std::format("{},{},{},{},{},{},{},{}", compute_job_digest(job),
                  quote_csv_field(plan_.describe(job.setting)), plan_.seed(job),
                  quote_csv_field(plan_.trials[job.trial].fold.name),
                  job.part == SweepJob::kTest ? "test" : std::format("validation {}", job.part + 1),
                  result.correct, result.tested, quote_csv_field(result.failure)));
}

void SweepJournal::append_line(const std::string& line) {
  const std::lock_guard lock(mutex_);
  std::ofstream file(path_, std::ios::app | std::ios::binary);
  file << line + '\n' << std::flush;
  if (!file) fail("{}: cannot write: {}", path_.string(), std::strerror(errno));
}

}  // namespace spikemotion
