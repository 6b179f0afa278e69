#include "spikemotion/core/npy.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>

#include "spikemotion/core/error.h"
#include "spikemotion/core/text.h"

namespace spikemotion {
namespace {

// A cursor in the Python dictionary literal of a .npy header.
class NpyHeaderParser {
 public:
  NpyHeaderParser(std::string_view text, const std::string& source_name)
      : rest_(text), source_name_(source_name) {}

  NpyHeader parse() {
    expect("{");
    while (!accept("}")) {
      const std::string_view key = parse_string();
      expect(":");
      if (key == "descr") {
        parse_dtype();
      } else if (key == "shape") {
        parse_shape();
      } else {
        header_.is_fortran_order = accept("True");
        if (!header_.is_fortran_order) expect("False");
      }
      accept(",");
    }
    if (header_.fields.empty()) fail("{}: expected an array of numbers", source_name_);
    return header_;
  }

 private:
  bool accept(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  [[noreturn]] void fail_expecting(std::string_view expected) const {
    fail("{}: unsupported .npy header: expected {}, got \"{}\"", source_name_, expected,
         escape_unprintable(rest_.substr(0, 20)));
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail_expecting(token);
  }

  std::string_view parse_string() {
    expect("'");
    const std::string_view text = rest_.substr(0, rest_.find('\''));
    rest_.remove_prefix(text.size());
    expect("'");
    return text;
  }

  void parse_shape() {
    expect("(");
    double element_count = 1;
    while (!accept(")")) {
      size_t& size = header_.shape.emplace_back();
      const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), size);
      element_count *= std::max(static_cast<double>(size), 1.0);
      if (error != std::errc() || element_count > 0x1p40) fail_expecting("at most 2^40 elements");
      rest_ = {end, rest_.end()};
      accept("L");
      accept(",");
    }
  }

  void parse_dtype() {
    if (!accept("[")) return parse_field("");
    while (!accept("]")) {
      expect("(");
      const bool has_title = accept("(");
      std::string_view name = parse_string();
      if (has_title) {
        expect(",");
        name = parse_string();
        expect(")");
      }
      expect(",");
      parse_field(name);
      expect(")");
      accept(",");
    }
  }

  void parse_field(std::string_view name) {
    const std::string_view type = parse_string();
    uint8_t size = 0;
    if (type.size() > 2) std::from_chars(type.begin() + 2, type.end(), size);
    const bool is_number = std::has_single_bit(size) && size <= 8 &&
                           std::string_view(size == 1 ? "biu" : "iuf").contains(type[1]);
    if (is_number) {
      header_.fields.push_back(
          {std::string(name), type[1], size, header_.element_size, type[0] == '>'});
    } else if (size == 0 || type[1] != 'V') {
      fail("{}: expected an array of numbers, got dtype '{}'", source_name_,
           escape_unprintable(type.substr(0, 20)));
    }
    header_.element_size += size;
  }

  std::string_view rest_;
  const std::string& source_name_;
  NpyHeader header_;
};

}  // namespace

double NpyField::get_value(const char* element) const {
  uint64_t bits = 0;
  std::memcpy(&bits, element + offset, size);
  const size_t unused_bits = 64 - 8 * size;
  if (is_big_endian) bits = std::byteswap(bits) >> unused_bits;
  if (kind == 'i')
    return static_cast<double>(static_cast<int64_t>(bits << unused_bits) >> unused_bits);
  if (kind != 'f') return static_cast<double>(bits);
  if (size == 2) return static_cast<double>(std::bit_cast<_Float16>(static_cast<uint16_t>(bits)));
  return size == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                   : std::bit_cast<double>(bits);
}

NpyHeader parse_npy_header(std::string_view bytes, const std::string& source_name) {
  if (!bytes.starts_with(kNpyMagic) || bytes.size() < 12) {
    fail("{}: not a NumPy .npy file: its signature is absent", source_name);
  }
  const NpyField length{.kind = 'u', .size = bytes[6] == 1 ? 2U : 4U, .offset = 8};
  const size_t start = length.offset + length.size;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): `length` has the size.
  const size_t end = start + static_cast<size_t>(length.get_value(bytes.data()));
  if (const size_t limit = std::min(bytes.size(), kMaxNpyHeaderBytes); end > limit) {
    fail("{}: expected a .npy header of at most {} bytes, got {}", source_name, limit, end);
  }
  NpyHeader header = NpyHeaderParser(bytes.substr(start, end - start), source_name).parse();
  header.data_offset = end;
  return header;
}

}  // namespace spikemotion
