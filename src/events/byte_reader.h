#pragma once

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "spikemotion/core/error.h"

namespace spikemotion::events {

/// Truncated or corrupt data. The events before it are valid.
class CorruptDataError : public InputError {
 public:
  using InputError::InputError;
};

/// Reads a little-endian value.
template <class T>
T load(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// Fills a buffer with the next bytes and returns their count, which is 0 only at the end.
using ReadFunction = std::function<size_t(std::span<char> buffer)>;

/// Buffered sequential input.
class ByteReader {
 public:
  explicit ByteReader(ReadFunction read) : read_(std::move(read)) {}

  /// The next `count` bytes, or all that remain. Valid until the next call other than consume().
  std::string_view peek(size_t count);
  /// Advances over bytes that peek() returned.
  void consume(size_t count) { position_ += count; }
  /// These throw CorruptDataError if fewer than `count` bytes remain.
  std::string_view read(size_t count);
  void skip(uint64_t count);
  /// Up to `max_count` complete records; empty at the end. Throws CorruptDataError at a partial
  /// one.
  std::string_view read_records(size_t record_size, size_t max_count);
  /// The next line with its line end, if any, without consuming it; at most 65536 bytes.
  std::string_view peek_line();

 private:
  ReadFunction read_;
  std::string buffer_;
  size_t position_ = 0;
  size_t size_ = 0;
};

/// A file or a string that can be read from several offsets at once.
struct ByteSource {
  uint64_t size = 0;
  std::function<ReadFunction(uint64_t offset)> open;

  static ByteSource from_file(const std::filesystem::path& path);
  static ByteSource from_memory(std::string_view bytes);
};

}  // namespace spikemotion::events
