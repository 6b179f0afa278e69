#include "unicode_forms.h"

#include <utf8proc.h>

#include <cstdlib>
#include <memory>

namespace spikemotion {
namespace {

std::string normalize_unicode(const std::string& text, decltype(utf8proc_NFC) form) {
  const std::unique_ptr<uint8_t, void (*)(void*)> result(
      form(reinterpret_cast<const uint8_t*>(text.c_str())), std::free);
  return result ? reinterpret_cast<const char*>(result.get()) : text;
}

}  // namespace

std::string to_nfc(const std::string& text) { return normalize_unicode(text, utf8proc_NFC); }

std::string to_nfd(const std::string& text) { return normalize_unicode(text, utf8proc_NFD); }

}  // namespace spikemotion
