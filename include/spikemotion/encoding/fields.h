#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "spikemotion/encoding/cells.h"

namespace spikemotion {

/// A receptive field: kernel.frames x kernel.height x kernel.width adjacent cells of one size.
struct Field {
  /// Of its first cell: along time in cells, and in space in base cells.
  int32_t frame = 0;
  uint16_t y = 0;
  uint16_t x = 0;
  /// An index into CellSettings::sizes.
  int32_t scale = 0;
};

/// The receptive fields of a grid that pass its gate, at all cell sizes. Along an axis where
/// a cell has k base cells, fields are `stride` x ceil(k / 2) base cells apart in space, and
/// `stride` x k in time. A grid smaller than the smallest field is extended.
class FieldSet {
 public:
  /// About this many are kept of a recording that has more.
  static constexpr size_t kMaxFields = 6'000;

  FieldSet(const CellGrid& grid, const CellSettings& settings, Extent kernel, Extent stride);

  std::span<const Field> get_fields() const { return fields_; }
  /// Including those that the gate rejects.
  size_t count_candidates() const { return candidate_count_; }

  /// The centre of a field along time, y and x, each in [0, 1).
  std::array<float, 3> get_center(const Field& field) const;

  /// Writes the coded (frame, y, x, channel) values of each field in turn.
  void read_fields(std::span<const Field> fields, float* values) const;

 private:
  struct Scale {
    /// Of a cell, in base cells.
    Extent size;
    /// The cell that starts at each base cell; its square root for FieldCoding::kSqrt.
    Volume<float> cells;
    /// The sum of squares of `cells` over the field that starts at each base cell.
    Volume<float> energies;
  };

  Extent kernel_;
  FieldCoding coding_;
  Shape shape_;
  std::vector<Scale> scales_;
  std::vector<Field> fields_;
  size_t candidate_count_ = 0;
};

}  // namespace spikemotion
