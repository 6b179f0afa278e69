#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "spikemotion/core/error.h"
#include "spikemotion/core/files.h"
#include "spikemotion/core/text.h"
#include "spikemotion/dataset/directory_contents.h"
#include "spikemotion/dataset/name_parts.h"
#include "tables/table_reader.h"

namespace spikemotion {
namespace fs = std::filesystem;
namespace {

struct ListEntry {
  std::string path;
  // Empty if the line has none.
  std::string label;
  std::string location;
  Split split = Split::kNone;
};

// From "file", "file label", "directory index" or "directory frame_count index". Paths and labels
// may contain spaces.
std::optional<ListEntry> parse_list_line(std::string_view line) {
  const std::vector<std::string_view> words = split_words(line, " \t");
  const auto is_integer = [](std::string_view word) {
    return parse_number_after("", word).has_value();
  };
  auto last_path_word = std::ranges::find_if(words, has_clip_extension);
  const bool is_file = last_path_word != words.end();
  if (!is_file) {
    if (words.size() < 2 || !is_integer(words.back())) return std::nullopt;
    last_path_word = words.end() - (words.size() > 2 && is_integer(words.end()[-2]) ? 3 : 2);
  }
  const size_t path_size = last_path_word->data() + last_path_word->size() - line.data();
  ListEntry entry{std::string(line.substr(0, path_size)),
                  std::string(is_file ? trim(line.substr(path_size)) : words.back())};
  std::ranges::replace(entry.path, '\\', '/');
  // Several numbers are a frame range or a multi-label target.
  if (is_file && words.end() - last_path_word > 2 && is_integer(words.back()) &&
      is_integer(words.end()[-2])) {
    return std::nullopt;
  }
  return entry;
}

bool is_list_comment(std::string_view line) {
  return line.empty() || line.starts_with("# ") ||
         std::ranges::equal(split_words(to_lowercase(line), " "), std::array{"path", "label"});
}

std::vector<ListEntry> parse_list(std::string_view text, const fs::path& path,
                                  SampleList& samples) {
  std::vector<ListEntry> entries;
  for (size_t line_number = 1; !text.empty(); ++line_number) {
    if (line_number > kMaxCsvRows) {
      fail("{}: more than the limit of {} lines", path.string(), kMaxCsvRows);
    }
    const std::string_view line = pop_line(text);
    if (is_list_comment(line)) continue;
    std::string location = std::format("{}:{}", path.native(), line_number);
    if (std::optional<ListEntry> entry = parse_list_line(line)) {
      entries.emplace_back(*std::move(entry)).location = std::move(location);
    } else {
      samples.add_error(location, std::format(R"(expected a path and one label, got "{}")", line));
    }
  }
  return entries;
}

std::string read_text_file(const fs::path& path) {
  return std::string(require_utf8(read_file(path, kMaxCsvBytes), path.string()));
}

// A training list is joined by the lists whose names have "test" or "val" instead of "train".
void add_other_splits(const fs::path& path, std::vector<ListEntry>& entries, SampleList& samples) {
  const std::string name = path.filename();
  const size_t position = name.rfind("train");
  if (position == std::string::npos) return;
  const size_t training_count = entries.size();
  std::set<std::string> texts;
  for (const std::string_view word : {"test", "val"}) {
    const fs::path sibling = path.parent_path() / std::string(name).replace(position, 5, word);
    if (std::error_code ignored; !fs::exists(sibling, ignored)) continue;
    const auto [text, is_new] = texts.insert(read_text_file(sibling));
    if (!is_new) continue;
    for (ListEntry& entry : parse_list(*text, sibling, samples)) {
      entries.emplace_back(std::move(entry)).split = parse_split(word).value_or(Split::kNone);
    }
  }
  if (texts.empty()) return;
  for (ListEntry& entry : entries | std::views::take(training_count)) entry.split = Split::kTrain;
}

// HMDB51 has a list CLASS_test_splitN.txt for each class, whose numbers are splits and not labels.
std::vector<ListEntry> read_class_lists(const fs::path& directory, std::string_view suffix,
                                        SampleList& samples) {
  std::vector<ListEntry> entries;
  for (const fs::path& list : list_directory(directory).others) {
    const std::string name = list.filename();
    if (!name.ends_with(suffix)) continue;
    for (ListEntry& entry : parse_list(read_text_file(list), list, samples)) {
      if (entry.label == "1" || entry.label == "2") {
        const std::string label = name.substr(0, name.size() - suffix.size());
        entries.push_back({label + "/" + entry.path, label, entry.location,
                           entry.label == "1" ? Split::kTrain : Split::kTest});
      } else if (entry.label != "0") {
        samples.add_error(entry.location,
                          std::format(R"(expected the split 0, 1 or 2, got "{}")", entry.label));
      }
    }
  }
  return entries;
}

// Replaces class indices by names: those of the files' directories if they correspond one to one,
// or else those of classInd.txt, which counts from 1.
void resolve_labels(std::vector<ListEntry>& entries, const fs::path& class_file) {
  const auto get_directory_name = [](const ListEntry& entry) {
    return fs::path(entry.path).parent_path().filename().string();
  };
  std::map<std::string, std::string> names;
  std::set<std::string> directory_names;
  bool is_one_to_one = true;
  for (const ListEntry& entry : entries) {
    if (entry.label.empty()) continue;
    const std::string name = get_directory_name(entry);
    directory_names.insert(name);
    is_one_to_one &= parse_number_after("", entry.label) && !name.empty() &&
                     names.try_emplace(entry.label, name).first->second == name;
  }
  if (!is_one_to_one || names.size() != directory_names.size()) {
    names.clear();
    std::error_code ignored;
    const std::string contents = fs::exists(class_file, ignored) ? read_text_file(class_file) : "";
    for (std::string_view text = contents; !text.empty();) {
      const std::string_view line = pop_line(text);
      const size_t space = std::min(line.find_first_of(" \t"), line.size());
      if (space > 0) names[std::string(line.substr(0, space))] = trim(line.substr(space));
    }
    const auto is_named = [&](const ListEntry& entry) {
      return entry.label.empty() || names.contains(entry.label);
    };
    if (!std::ranges::all_of(entries, is_named)) names.clear();
  }
  for (ListEntry& entry : entries) {
    if (entry.label.empty()) {
      entry.label = get_directory_name(entry);
    } else if (const auto name = names.find(entry.label); name != names.end()) {
      entry.label = name->second;
    }
  }
}

// Lists are relative to a data directory that they do not name, such as videos/ or ../UCF-101/.
fs::path find_data_directory(const fs::path& directory, const ListEntry& entry) {
  const auto contains_entry = [&](const fs::path& candidate) {
    std::error_code ignored;
    return fs::exists(candidate / entry.path, ignored);
  };
  for (const fs::path& base : {directory, (directory / "..").lexically_normal()}) {
    if (contains_entry(base)) return base;
    Paths matches = list_directory(base).folders;
    std::erase_if(matches, std::not_fn(contains_entry));
    if (matches.size() == 1) return matches.front();
    if (matches.size() > 1) {
      fail("{}: {} is in both {} and {}; move the list into the directory to use", entry.location,
           escape_unprintable(entry.path), matches[0].string(), matches[1].string());
    }
  }
  return directory;
}

}  // namespace

bool read_file_list(std::string_view text, const fs::path& path, SampleList& samples) {
  std::string_view first_line;
  for (std::string_view rest = text; is_list_comment(first_line) && !rest.empty();) {
    first_line = pop_line(rest);
  }
  const std::optional<ListEntry> first_entry = parse_list_line(first_line);
  // "label,file.mp4" is a table without a header.
  if (!first_entry || first_line.contains("#file:") ||
      (first_entry->label.empty() && !first_entry->path.contains('/')))
    return false;
  if (first_entry->label.empty() &&
      first_entry->path.find_first_of(",;\t") < first_entry->path.find('/')) {
    return false;
  }

  const fs::path directory = path.has_parent_path() ? path.parent_path() : ".";
  const std::string name = path.filename();
  const size_t suffix_position = name.rfind("_test_split");
  const bool is_class_list =
      samples.checks_files() && suffix_position != std::string::npos &&
      parse_number_after("_test_split", path.stem().native().substr(suffix_position)) &&
      !first_entry->path.contains('/');
  std::vector<ListEntry> entries =
      is_class_list
          ? read_class_lists(directory, std::string_view(name).substr(suffix_position), samples)
          : parse_list(text, path, samples);
  if (samples.checks_files() && !is_class_list) add_other_splits(path, entries, samples);
  resolve_labels(entries, samples.checks_files() ? directory / "classInd.txt" : fs::path());

  std::map<Split, FileLocator> locators;
  for (ListEntry& entry : entries) {
    if (!locators.contains(entry.split)) {
      const fs::path base =
          samples.checks_files() ? find_data_directory(directory, entry) : directory;
      locators.try_emplace(entry.split, base / name, samples.checks_files());
    }
    const FileLocator::Result file = locators.at(entry.split).locate(entry.path);
    if (!file || entry.label.empty()) {
      samples.add_error(entry.location, file ? "the label is empty" : file.error());
    } else {
      samples.add_sample({.path = *file, .label = std::move(entry.label), .split = entry.split},
                         entry.location);
    }
  }
  return true;
}

}  // namespace spikemotion
