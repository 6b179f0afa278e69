#include "readers.h"
#include "spikemotion/core/error.h"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t size) {
  static const char* const name = std::getenv("SPIKEMOTION_READER");
  static const auto read = spikemotion::fuzz::readers().at(name ? name : "recipe");
  try {
    read({bytes, size});
  } catch (const spikemotion::InputError&) {
    // Most mutated inputs are invalid.
    return 0;
  }
  return 0;
}
