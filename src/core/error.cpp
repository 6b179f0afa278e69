#include "spikemotion/core/error.h"

namespace spikemotion {

void throw_input_error(std::string_view message, std::format_args arguments) {
  throw InputError(std::vformat(message, arguments));
}

}  // namespace spikemotion
