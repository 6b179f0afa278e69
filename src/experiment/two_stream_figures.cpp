#include "two_stream_figures.h"

#include <algorithm>
#include <span>

namespace spikemotion {
namespace {

// The figures of El-Assal, Tirilly and Bilasco. They are shown beside ours and steer nothing.

struct Published {
  std::string_view streams;
  PaperFigure figures[4];
};

// Tables 2 to 7, for KTH, Weizmann, IXMAS and UCF Sports. Table 2 alone gives the spatial stream a
// deviation of 1.43 on KTH.
constexpr Published kByDataset[] = {
    {"spatial", {{54.01, 1.52}, {52.31, 0.91}, {43.46, 0.34}, {35.33, 1.88}}},
    {"early-fusion", {{52.16, 1.57}, {51.91, 0.52}, {38.44, 0.63}, {26.67, 0.94}}},
    {"spatial+early-fusion", {{55.71, 0.57}, {51.91, 0.52}, {48.54, 0.27}, {38.00, 0.00}}},
    {"optical-flow", {{61.73, 1.15}, {65.84, 0.52}, {61.41, 0.14}, {38.00, 0.00}}},
    {"spatial+optical-flow", {{64.51, 0.78}, {66.21, 1.31}, {62.52, 0.56}, {40.00, 0.00}}},
    {"frame-subtraction", {{64.97, 0.21}, {71.23, 0.47}, {60.93, 0.46}, {38.33, 2.05}}},
    {"spatial+frame-subtraction", {{67.75, 0.21}, {63.45, 1.27}, {61.69, 1.05}, {38.67, 0.47}}},
    {"motion-grid", {{66.82, 0.21}, {70.77, 0.90}, {60.50, 0.12}, {46.00, 1.63}}},
    {"spatial+motion-grid", {{67.28, 0.21}, {68.52, 0.80}, {63.83, 0.52}, {50.67, 2.49}}},
    {"3d", {{61.27, 0.57}, {55.41, 0.59}, {55.33, 0.52}, {52.00, 0.00}}},
    {"spatial+3d", {{54.48, 1.74}, {55.07, 0.92}, {55.54, 0.34}, {48.67, 1.88}}},
    {"frame-subtraction+3d", {{64.35, 0.15}, {60.31, 0.52}, {62.39, 1.15}, {43.33, 2.49}}},
};

// Table 8, for Weizmann at cutoffs of 10 and 20.
constexpr Published kByCutoff[] = {
    {"spatial", {{59.32, 0.00}, {47.83, 0.52}}},
    {"early-fusion", {{65.61, 0.52}, {48.75, 1.27}}},
    {"spatial+early-fusion", {{67.35, 0.00}, {50.43, 0.00}}},
    {"optical-flow", {{60.43, 0.00}, {57.21, 0.52}}},
    {"spatial+optical-flow", {{62.91, 0.00}, {59.69, 0.52}}},
    {"frame-subtraction", {{59.91, 0.00}, {48.21, 0.00}}},
    {"spatial+frame-subtraction", {{58.80, 0.00}, {51.05, 0.52}}},
    {"motion-grid", {{72.17, 0.40}, {30.83, 3.40}}},
    {"spatial+motion-grid", {{59.57, 0.00}, {48.72, 0.00}}},
    {"3d", {{55.61, 1.04}, {50.71, 2.17}}},
    {"spatial+3d", {{57.58, 0.52}, {48.66, 0.64}}},
};

std::optional<PaperFigure> find_published_figure(std::span<const Published> table,
                                                 std::string_view streams, int column) {
  const auto row = std::ranges::find(table, streams, &Published::streams);
  return row == table.end() ? std::nullopt : std::optional(row->figures[column]);
}

}  // namespace

std::optional<PaperFigure> find_paper_figure(KnownDataset dataset, int cutoff,
                                             std::string_view streams) {
  if (cutoff == 0) return find_published_figure(kByDataset, streams, static_cast<int>(dataset));
  if (dataset != KnownDataset::kWeizmann) return std::nullopt;
  return find_published_figure(kByCutoff, streams, cutoff == 10 ? 0 : 1);
}

}  // namespace spikemotion
