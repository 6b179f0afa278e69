#pragma once

#include <filesystem>

#include "spikemotion/dataset/dataset.h"

namespace spikemotion {

/// Reads a directory that has a subdirectory for each class, or train, validation and test
/// subdirectories that do.
Dataset read_class_directories(const std::filesystem::path& root, const Monitor& monitor);

}  // namespace spikemotion
