#include <algorithm>
#include <cmath>
#include <format>
#include <set>

#include "html.h"
#include "plots.h"
#include "sections.h"
#include "spikemotion/report/experiments.h"

namespace spikemotion {
namespace {

using Rows = std::vector<TwoStreamRow>;

bool has_paper(const Rows& rows) { return rows.front().cells.front().paper.has_value(); }

// Tables 2 to 7, then 8a, then 8b.
std::vector<Rows> group_by_cutoff(const TwoStreamTables& tables) {
  std::vector<Rows> groups(1);
  for (const TwoStreamRow& row : tables.rows) {
    if (row.table.starts_with('8') && row.table != groups.back().back().table)
      groups.emplace_back();
    groups.back().push_back(row);
  }
  return groups;
}

std::string format_heading(const Rows& rows) {
  const TwoStreamRow& first = rows.front();
  if (first.table == rows.back().table) {
    return std::format("Table {}: cutoff {}", first.table, first.cutoff);
  }
  return std::format("Tables {} to {}", first.table, rows.back().table);
}

std::string describe_setting(const TwoStreamTables& tables) {
  return std::format("Accuracy on {} by {}, over {} from seed {}.",
                     format_count(tables.samples, "test clip"), get_protocol_name(tables.protocol),
                     format_count(tables.options.runs, "run"), tables.options.seed);
}

TextRows make_display_rows(const Rows& rows) {
  TextRows text = {{"table: first + second"}};
  for (const char* name : {"first", "second", "fused"}) {
    text.front().emplace_back(name);
    if (has_paper(rows)) text.front().emplace_back("paper");
  }
  for (const TwoStreamRow& row : rows) {
    auto& line = text.emplace_back(
        1, std::format("{}: {} + {}", row.table, row.cells[0].name, row.cells[1].name));
    for (const TwoStreamCell& cell : row.cells) {
      line.push_back(cell.failure.empty() ? format_percent(cell.accuracy) : "never fires");
      if (!cell.paper) continue;
      line.push_back(std::format("{:.2f}% ± {:.2f}", cell.paper->mean, cell.paper->deviation));
    }
  }
  return text;
}

std::set<std::string> list_failures(const Rows& rows) {
  std::set<std::string> causes;
  for (const TwoStreamRow& row : rows) {
    for (const TwoStreamCell& cell : row.cells) causes.insert(cell.failure);
  }
  causes.erase("");
  return causes;
}

std::string format_rows_csv(const Rows& rows) {
  TextRows text = {{"table", "cutoff", "streams", "accuracy", "deviation", "paper_accuracy",
                    "paper_deviation", "failure"}};
  const auto number = [](double value) { return std::format("{:.2f}", value); };
  for (const TwoStreamRow& row : rows) {
    for (const TwoStreamCell& cell : row.cells) {
      const bool ran = cell.failure.empty();
      text.push_back(
          {row.table, std::format("{}", row.cutoff),
           &cell == &row.cells[2] ? row.cells[0].name + '+' + row.cells[1].name : cell.name,
           ran ? number(100 * cell.accuracy.mean()) : "",
           ran ? number(100 * cell.accuracy.deviation()) : "",
           cell.paper ? number(cell.paper->mean) : "",
           cell.paper ? number(cell.paper->deviation) : "", cell.failure});
    }
  }
  return format_csv_table(text);
}

void add_measured_bar(plot::Bars& bars, const TwoStreamCell& cell) {
  bars.values.push_back(cell.failure.empty() ? 100 * cell.accuracy.mean() : NAN);
  bars.errors.push_back(cell.failure.empty() ? 100 * cell.accuracy.deviation() : 0);
}

std::string render_streams_chart(const Rows& rows) {
  plot::BarChart chart{"accuracy (%)", {}, {{"spikemotion"}}, 100};
  if (has_paper(rows)) chart.series.push_back({"paper"});
  for (const TwoStreamRow& row : rows) {
    for (const TwoStreamCell& cell : std::span(row.cells).first(2)) {
      if (std::ranges::count(chart.categories, cell.name) > 0) continue;
      chart.categories.push_back(cell.name);
      add_measured_bar(chart.series[0], cell);
      if (!cell.paper) continue;
      chart.series[1].values.push_back(cell.paper->mean);
      chart.series[1].errors.push_back(cell.paper->deviation);
    }
  }
  return plot::draw_bars(chart);
}

std::string render_fusion_chart(const Rows& rows) {
  plot::BarChart chart{"accuracy (%)", {}, {{"first"}, {"second"}, {"fused"}}, 100};
  for (const TwoStreamRow& row : rows) {
    chart.categories.push_back(row.cells[0].name + " + " + row.cells[1].name);
    for (size_t i = 0; i < row.cells.size(); ++i) add_measured_bar(chart.series[i], row.cells[i]);
  }
  return plot::draw_bars(chart);
}

}  // namespace

std::string format_two_stream_text(const TwoStreamTables& tables, const std::string& coverage) {
  std::string text = describe_setting(tables) + '\n' + (coverage.empty() ? "" : coverage + '\n');
  for (const Rows& rows : group_by_cutoff(tables)) {
    text += '\n' + format_heading(rows) + '\n' + format_text_table(make_display_rows(rows));
    if (rows.front().table == "8a") text += tables.table_8_note + '\n';
    for (const std::string& cause : list_failures(rows)) text += cause + '\n';
  }
  return text;
}

std::string format_two_stream_csv(const TwoStreamTables& tables) {
  return format_rows_csv(tables.rows);
}

std::string format_two_stream_page(const TwoStreamTables& tables, const Provenance& provenance) {
  std::string markup;
  for (const Rows& rows : group_by_cutoff(tables)) {
    const std::string at = std::format(" at cutoff {}", rows.front().cutoff);
    std::string section =
        html::columns(html::figure("Single streams" + at, render_streams_chart(rows)) +
                      html::figure("Our fusions" + at, render_fusion_chart(rows))) +
        html::table(format_heading(rows), make_display_rows(rows), format_rows_csv(rows));
    if (rows.front().table == "8a") section += html::paragraph(tables.table_8_note);
    for (const std::string& cause : list_failures(rows)) section += html::paragraph(cause);
    markup += html::section(format_heading(rows), section);
  }
  return html::page("Spiking two-stream methods, reproduced",
                    "After El-Assal, Tirilly and Bilasco. " + describe_setting(tables) + ' ' +
                        provenance.coverage,
                    markup + render_rerun_section(tables.recipe, tables.options.seed, provenance));
}

}  // namespace spikemotion
