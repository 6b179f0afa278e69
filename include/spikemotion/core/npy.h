#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace spikemotion {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
/// Enough bytes for any header that parse_npy_header() accepts.
inline constexpr size_t kMaxNpyHeaderBytes = 10240;

/// A number within an array element.
struct NpyField {
  /// Empty unless the array is structured.
  std::string name;
  /// NumPy's 'b', 'i', 'u' or 'f'.
  char kind = 'f';
  size_t size = 0;
  size_t offset = 0;
  bool is_big_endian = false;

  /// `element` points to NpyHeader::element_size bytes.
  double get_value(const char* element) const;
};

struct NpyHeader {
  /// The numeric fields; at least one.
  std::vector<NpyField> fields;
  size_t element_size = 0;
  std::vector<size_t> shape;
  bool is_fortran_order = false;
  size_t data_offset = 0;
};

/// Parses the start of a NumPy .npy file. Throws InputError, naming `source_name`, for an array
/// that is not numeric or has more than 2^40 elements.
NpyHeader parse_npy_header(std::string_view bytes, const std::string& source_name);

}  // namespace spikemotion
