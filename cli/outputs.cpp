#include "outputs.h"

#include <algorithm>
#include <cctype>

#include "shared_options.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/files.h"
#include "spikemotion/core/text.h"
#include "terminal.h"

namespace spikemotion::cli {
namespace {

std::string stored_command = "spikemotion";

bool is_plain(unsigned char character) {
  return std::isalnum(character) != 0 ||
         std::string_view("_-+./,:@=").find(character) != std::string::npos;
}

std::string quote_shell_word(const std::string& word) {
  if (!word.empty() && word[0] != '=' && std::ranges::all_of(word, is_plain)) return word;
  // A page cannot hold a control character or a stray byte, but $'\xNN' can name it.
  const bool has_escapes = escape_unprintable(word) != word;
  std::string inside;
  for (const char character : word) {
    if (character == '\'') {
      inside += has_escapes ? R"(\')" : R"('\'')";
    } else {
      inside.append(has_escapes && character == '\\' ? 2 : 1, character);
    }
  }
  return (has_escapes ? "$'" : "'") + escape_unprintable(inside) + "'";
}

}  // namespace

void OutputOptions::add_to(CLI::App& app, bool with_csv) {
  add_json_flag(app, json);
  add_path_option(app, "--report", report, "Write an HTML page with images, which opens offline");
  if (with_csv) add_path_option(app, "--csv", csv, "Write the table as CSV");
}

void OutputOptions::check_paths(std::vector<std::filesystem::path> inputs,
                                const Dataset& dataset) const {
  namespace fs = std::filesystem;
  for (const std::string& output : {report, csv}) {
    if (output.empty()) continue;
    check_output(output, inputs, dataset);
    std::error_code unreadable;
    for (const fs::path& input : inputs) {
      if (fs::weakly_canonical(fs::absolute(input, unreadable), unreadable) ==
          fs::weakly_canonical(fs::absolute(output))) {
        throw InputError(output + ": the command names this file twice; write to another");
      }
    }
    inputs.emplace_back(output);
  }
}

void OutputOptions::write_result(const Rendered& result) const {
  // The files come first, since a closed pipe ends the program; a full disk still leaves the text.
  try {
    if (!csv.empty()) write_file(csv, result.csv);
    if (!report.empty()) write_file(report, result.page);
  } catch (const InputError&) {
    print_result(json ? result.json : result.text);
    throw;
  }
  print_result(json ? result.json : result.text);
}

void check_output(const std::string& output, std::vector<std::filesystem::path> inputs,
                  const Dataset& dataset) {
  require_writable(output);
  std::error_code missing;
  if ((has_video_extension(output) || has_image_extension(output)) &&
      std::filesystem::exists(output, missing)) {
    throw InputError(output + ": this is a video or an image; write to another file");
  }
  // The files that describe a dataset in a directory are inputs too.
  for (const std::filesystem::path& input : std::vector(inputs)) {
    if (input.empty()) continue;
    inputs.insert(inputs.end(), {input / "manifest.csv", input / "00sequences.txt"});
  }
  for (const Sample& sample : dataset.samples) inputs.push_back(sample.path);
  for (const std::filesystem::path& input : inputs) {
    if (std::filesystem::equivalent(output, input, missing)) {
      throw InputError(output + ": this is an input of the command; write to another file");
    }
  }
}

void store_arguments(const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) stored_command += ' ' + quote_shell_word(argument);
}

const std::string& get_command_line() { return stored_command; }

}  // namespace spikemotion::cli
