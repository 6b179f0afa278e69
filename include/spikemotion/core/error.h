#pragma once

#include <format>
#include <stdexcept>
#include <string_view>

namespace spikemotion {

/// Invalid user input: a file, a recipe or an array. The message names the input and the cause, one
/// line for each error. Any other exception is a bug or an allocation failure.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void throw_input_error(std::string_view message, std::format_args arguments);

/// Throws InputError with a formatted message. The formatter is instantiated out of line, once.
template <class... Args>
[[noreturn]] void fail(std::format_string<Args...> message, Args&&... arguments) {
  throw_input_error(message.get(), std::make_format_args(arguments...));
}

}  // namespace spikemotion
