#include "byte_reader.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <utility>

namespace spikemotion::events {
namespace {

constexpr size_t kReadSize = 32768;
constexpr size_t kMaxLineBytes = 65536;

}  // namespace

std::string_view ByteReader::peek(size_t count) {
  if (size_ - position_ < count) {
    std::memmove(buffer_.data(), buffer_.data() + position_, size_ - position_);
    size_ -= std::exchange(position_, 0);
    while (size_ < count) {
      // Grows with the data, not with a `count` that a corrupt header gave.
      if (size_ == buffer_.size()) buffer_.resize(std::max(kReadSize, 2 * size_));
      const size_t read_count = read_(std::span(buffer_).subspan(size_));
      if (read_count == 0) break;
      size_ += read_count;
    }
  }
  return {buffer_.data() + position_, std::min(count, size_ - position_)};
}

std::string_view ByteReader::read(size_t count) {
  const std::string_view bytes = peek(count);
  if (bytes.size() < count) {
    throw CorruptDataError(
        std::format("truncated: expected {} more bytes, got {}", count, bytes.size()));
  }
  consume(count);
  return bytes;
}

void ByteReader::skip(uint64_t count) {
  while (count > 0) count -= read(std::min(count, kReadSize)).size();
}

std::string_view ByteReader::read_records(size_t record_size, size_t max_count) {
  const size_t size = peek(record_size * max_count).size();
  return read(size > 0 && size < record_size ? record_size : size - size % record_size);
}

std::string_view ByteReader::peek_line() {
  for (size_t count = 256;; count *= 2) {
    const std::string_view bytes = peek(count);
    const auto end = std::ranges::find_if(bytes, [](char c) { return c == '\n' || c == '\r'; });
    if (bytes.end() - end < 2 && bytes.size() == count && count < kMaxLineBytes) continue;
    const size_t size = end - bytes.begin();
    return bytes.substr(0, size + (bytes.substr(size).starts_with("\r\n") ? 2 : 1));
  }
}

ByteSource ByteSource::from_file(const std::filesystem::path& path) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  if (error) fail("cannot read: {}", error.message());
  std::FILE* handle = std::fopen(path.c_str(), "rbe");
  if (!handle) fail("cannot read: {}", std::strerror(errno));
  const std::shared_ptr<std::FILE> file(handle, [](std::FILE* open) { std::fclose(open); });
  return {size, [file](uint64_t offset) {
            return [file, offset](std::span<char> buffer) mutable {
              const ssize_t count = pread(fileno(file.get()), buffer.data(), buffer.size(),
                                          static_cast<off_t>(offset));
              if (count < 0) fail("cannot read: {}", std::strerror(errno));
              offset += count;
              return static_cast<size_t>(count);
            };
          }};
}

ByteSource ByteSource::from_memory(std::string_view bytes) {
  return {bytes.size(), [bytes](uint64_t offset) {
            return [rest = bytes.substr(std::min(offset, bytes.size()))](
                       std::span<char> buffer) mutable {
              const size_t count = rest.copy(buffer.data(), buffer.size());
              rest.remove_prefix(count);
              return count;
            };
          }};
}

}  // namespace spikemotion::events
