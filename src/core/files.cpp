#include "spikemotion/core/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <memory>
#include <optional>

#include "spikemotion/core/error.h"

namespace spikemotion {
namespace fs = std::filesystem;
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void throw_io_error(std::string_view verb, const fs::path& path, int error) {
  fail("{}: cannot {}: {}", path.string(), verb, std::strerror(error));
}

bool write_all(const File& file, std::string_view bytes) {
  return file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
         std::fflush(file.get()) == 0;
}

struct WriteTarget {
  fs::path path;
  // Set if `path` names a descriptor of this process, as /dev/stdout does.
  std::optional<int> descriptor;
  // A descriptor, a pipe or a device is appended to and never replaced.
  bool is_stream = false;
};

// Follows symbolic links, so that they keep their targets, but not those in /proc/PID/fd.
WriteTarget resolve_write_target(const fs::path& path) {
  constexpr int kMaxLinkCount = 40;
  fs::path target = path;
  for (int i = 0; i < kMaxLinkCount; ++i) {
    std::error_code error;
    const fs::path directory = fs::canonical(fs::absolute(target, error).parent_path(), error);
    if (error) throw_io_error("write", path, error.value());
    const std::string name = target.filename();
    target = directory / name;
    if (directory.string().starts_with("/proc/") && directory.filename() == "fd") {
      if (!directory.string().starts_with(fs::canonical("/proc/self").string() + "/")) {
        return {.path = target, .is_stream = true};
      }
      int descriptor = -1;
      std::from_chars(name.data(), name.data() + name.size(), descriptor);
      return {target, descriptor, true};
    }
    if (!fs::is_symlink(target, error))
      return {.path = target, .is_stream = fs::is_other(target, error)};
    target = directory / fs::read_symlink(target);
  }
  throw_io_error("write", path, ELOOP);
}

WriteTarget get_writable_target(const fs::path& path) {
  WriteTarget target = resolve_write_target(path);
  if (target.descriptor) {
    const int flags = fcntl(*target.descriptor, F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) throw_io_error("write", path, EBADF);
    return target;
  }
  std::error_code missing;
  const fs::file_status status = fs::status(target.path, missing);
  if (fs::is_directory(status)) throw_io_error("write", path, EISDIR);
  if (fs::exists(status)) {
    // rename() ignores the permissions of the file that it replaces, and access() those of root.
    constexpr auto kWriteBits =
        fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
    if ((status.permissions() & kWriteBits) == fs::perms::none) {
      fail("{}: cannot write: the file is read-only", path.string());
    }
    if (access(target.path.c_str(), W_OK) != 0) throw_io_error("write", path, errno);
  }
  if (!target.is_stream && access(target.path.parent_path().c_str(), W_OK) != 0) {
    throw_io_error("write", path, errno);
  }
  return target;
}

// A duplicate shares the file offset, so other output to the descriptor is not overwritten.
File open_stream(const WriteTarget& target) {
  if (!target.descriptor) return File(std::fopen(target.path.c_str(), "abe"));
  if (*target.descriptor == STDOUT_FILENO) std::fflush(stdout);
  return File(fdopen(fcntl(*target.descriptor, F_DUPFD_CLOEXEC, 0), "wb"));
}

}  // namespace

std::string read_file(const fs::path& path, size_t max_bytes) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw_io_error("read", path, errno);
  std::error_code size_error;
  const size_t stated_size = fs::file_size(path, size_error);
  size_t size = size_error ? 0 : stated_size;
  std::string bytes;
  while (size <= max_bytes) {
    const size_t offset = bytes.size();
    bytes.resize(std::max(size + 1, 2 * offset));
    size = offset + std::fread(bytes.data() + offset, 1, bytes.size() - offset, file.get());
    if (std::ferror(file.get())) throw_io_error("read", path, errno);
    if (size < bytes.size() && size <= max_bytes) {
      bytes.resize(size);
      return bytes;
    }
  }
  fail("{}: larger than the limit of {} bytes", path.string(), max_bytes);
}

void write_file(const fs::path& path, std::string_view bytes) {
  const WriteTarget write_target = get_writable_target(path);
  if (write_target.is_stream) {
    if (!write_all(open_stream(write_target), bytes)) throw_io_error("write", path, errno);
    return;
  }
  static std::atomic<int> serial;
  const fs::path& target = write_target.path;
  const fs::path partial =
      target.parent_path() / std::format(".spikemotion-{}-{}.partial", getpid(), serial++);
  const File file(std::fopen(partial.c_str(), "wbxe"));
  std::error_code ignored;
  if (file && fs::exists(target, ignored)) {
    fs::permissions(partial, fs::status(target, ignored).permissions(), ignored);
  }
  if (write_all(file, bytes) && fsync(fileno(file.get())) == 0 &&
      std::rename(partial.c_str(), target.c_str()) == 0) {
    return;
  }
  const int error = errno;
  fs::remove(partial, ignored);
  throw_io_error("write", path, error);
}

void require_writable(const fs::path& path) { get_writable_target(path); }

}  // namespace spikemotion
