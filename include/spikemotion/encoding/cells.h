#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "spikemotion/core/volume.h"
#include "spikemotion/encoding/transform.h"

namespace spikemotion {

/// How the values of a receptive field are scaled: to the square roots of their fractions of the
/// field's sum, to unit length, or not at all.
enum class FieldCoding { kSqrt, kUnit, kNone };

inline constexpr int kDirectionCount = 8;

/// Each member is a recipe key; see docs/reference/recipe-keys.md.
struct CellSettings {
  bool direction_cells = false;
  std::vector<Extent> sizes = {{}};
  std::string gate = "none";
  double gate_level = 1;
  double gate_floor = 0;
  FieldCoding coding = FieldCoding::kSqrt;

  /// The side of the base cells, in pixels, of which a cell of each size is a multiple.
  int get_pitch() const;
};

/// Sums a (frame, y, x, channel) array in squares of `pitch` pixels, centred in the frame.
Volume<float> sum_cells(const Volume<float>& values, int pitch);

/// As sum_cells(), for vectors (x, y): each is split into its parts along the two nearest of eight
/// directions. Direction k is k x 45 degrees from the right, towards y.
Volume<float> sum_direction_cells(const Volume<float>& vectors, int pitch);

/// As sum_cells(), for the length of each pixel's vector of channels.
Volume<float> sum_magnitude_cells(const Volume<float>& values, int pitch);

/// The gate passes the values of `magnitudes` that are at least this. The floor holds for the first
/// cell size, and grows in proportion to `size`.
float compute_gate_threshold(std::span<const float> magnitudes, const CellSettings& settings,
                             const Extent& size = {});

/// The input of a ramp layer.
struct CellGrid {
  /// Base cells as bfloat16, which halves the memory of a cached dataset.
  Volume<uint16_t> cells;
  /// The gate's magnitude in each base cell; empty if there is no gate.
  Volume<float> gate;
};

Volume<uint16_t> to_bfloat16(const Volume<float>& values);
Volume<float> from_bfloat16(const Volume<uint16_t>& values);

}  // namespace spikemotion
