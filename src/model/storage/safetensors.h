#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "spikemotion/core/archive.h"

namespace spikemotion {

// The part of the safetensors format that models use: text and two-dimensional F32 tensors.

/// Adds a checksum of the contents to the metadata.
std::string serialize_archive(const Archive& archive);

/// The length of the header, and the brace that opens it.
inline constexpr size_t kArchiveStartBytes = 9;
bool is_archive_start(std::string_view bytes);

/// Verifies the checksum, if there is one. Throws InputError with the cause alone.
Archive parse_archive(std::string_view bytes);

/// A list of texts as JSON, for a value of the metadata.
std::string encode_texts(const std::vector<std::string>& texts);
std::vector<std::string> decode_texts(std::string_view json);

}  // namespace spikemotion
