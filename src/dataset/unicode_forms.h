#pragma once

#include <string>

namespace spikemotion {

// Unicode stores an accented letter as one code point (NFC) or, as macOS may, as a letter and a
// combining accent (NFD). Text that is not UTF-8 is returned unchanged.

std::string to_nfc(const std::string& text);
std::string to_nfd(const std::string& text);

}  // namespace spikemotion
