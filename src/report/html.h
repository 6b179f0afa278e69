#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "text_table.h"

/// The parts of a self-contained page. Each function gives markup. A parameter named `markup` is
/// taken as such; all others are text, and are escaped.
namespace spikemotion::html {

/// Safe in an element and in a quoted attribute, in HTML and in SVG.
std::string escape(std::string_view text);
std::string make_data_uri(std::string_view media_type, std::string_view bytes);

std::string paragraph(std::string_view text);
/// Preformatted, with its line breaks.
std::string code(std::string_view text);
/// Folded away under `summary` unless `open`.
std::string details(std::string_view summary, std::string_view markup, bool open = false);
/// Figures side by side, as many as fit.
std::string columns(std::string_view markup);
/// The same for small figures.
std::string thumbnails(std::string_view markup);
/// Figures above each other, as one of those columns.
std::string stack(std::string_view markup);

struct Fact {
  std::string value;
  std::string label;
};
/// Headline numbers.
std::string facts(const std::vector<Fact>& list);

/// If `markup` is an SVG plot, the figure has a link that saves it.
std::string figure(std::string_view title, std::string_view markup, std::string_view caption = {});

/// The first row is the header. A link saves `csv`, or if that is empty, the rows.
std::string table(std::string_view title, const TextRows& rows, std::string_view csv = {});

std::string section(std::string_view title, std::string_view markup);

/// A whole document, which loads nothing and runs no script.
std::string page(std::string_view title, std::string_view subtitle, std::string_view markup);

}  // namespace spikemotion::html
