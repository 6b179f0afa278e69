#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

#include "spikemotion/core/error.h"
#include "spikemotion/core/files.h"

namespace spikemotion {

/// A directory that is removed on destruction.
class TemporaryDirectory {
 public:
  TemporaryDirectory() {
    std::string pattern = std::filesystem::temp_directory_path() / "spikemotion-XXXXXX";
    path_ = mkdtemp(pattern.data());
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }
  std::filesystem::path write(const std::filesystem::path& name, std::string_view bytes) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    write_file(path_ / name, bytes);
    return path_ / name;
  }

 private:
  std::filesystem::path path_;
};

/// The message of the InputError that `call` throws.
template <class Call>
std::string capture_error_message(const Call& call) {
  try {
    call();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(accepted)";
}

/// A path in the directory of real datasets, which is not part of the project.
inline std::filesystem::path get_real_data_path(const std::filesystem::path& name) {
  const char* directory = std::getenv("SPIKEMOTION_DATA");
  return std::filesystem::path(directory ? directory : SPIKEMOTION_SOURCE_DIR "/../shared/data") /
         name;
}

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SKIP_UNDER_SANITIZERS() GTEST_SKIP() << "takes minutes under the sanitizers"
#else
#define SKIP_UNDER_SANITIZERS() static_cast<void>(0)
#endif

#define SKIP_WITHOUT_REAL_DATA(name)                      \
  if (!std::filesystem::exists(get_real_data_path(name))) \
  GTEST_SKIP() << "needs " << (name) << " in the directory that SPIKEMOTION_DATA names"

}  // namespace spikemotion
