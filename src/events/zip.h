#pragma once

#include <vector>

#include "byte_reader.h"

namespace spikemotion::events {

struct ZipMember {
  std::string name;
  /// Reads the uncompressed contents from their start, and checks their CRC at the end.
  std::function<ByteReader()> open;
};

/// The members of a ZIP archive below 4 GiB.
std::vector<ZipMember> list_zip_members(const ByteSource& source);

}  // namespace spikemotion::events
