#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "evaluate/charts.hpp"
#include "evaluate/report_style.hpp"

namespace ratesynth::evaluate {
namespace {

std::string table_panel(const Cells& cells) {
  if (cells.size() < 2) return "";
  std::string html = R"(<div class="table"><table><tr>)";
  for (const std::string& heading : cells.front())
    html += fmt::format(R"(<th scope="col">{}</th>)", escaped(heading));
  for (const std::vector<std::string>& row : std::span(cells).subspan(1)) {
    html += fmt::format("</tr>\n<tr><th scope=\"row\">{}</th>", escaped(row.front()));
    for (const std::string& cell : std::span(row).subspan(1)) {
      const size_t spread = std::min(cell.find(" ±"), cell.size());
      html +=
          fmt::format("<td>{}<small>{}</small></td>", cell.substr(0, spread), cell.substr(spread));
    }
  }
  return html + "</tr></table></div>\n";
}

std::string verdict_panel(const Column& column, const Report& report) {
  const Verdict verdict = verdict_on(*column.findings, report);
  std::string topics;
  for (const auto& [topic, grade, summary, detail] : verdict.judgements) {
    topics += fmt::format(R"(<div><small>{}</small><b class="{}">{}</b><p>{}</p></div>)", topic,
                          key_of(grade), escaped(summary), escaped(detail));
  }
  return fmt::format(R"(<section class="verdict {}"><small>Verdict: {}</small><h2>{}</h2>)"
                     "<div class=\"topics\">{}</div></section>\n",
                     column.style, escaped(column.title), escaped(verdict.headline), topics);
}

std::string sweep_chart(const Report& report) {
  Findings gap;
  Findings copied;
  Findings cost;
  for (const Findings& candidate : report.candidates()) {
    const auto clusters = static_cast<double>(cluster_count(candidate));
    gap.curves["K"].push_back({clusters, candidate.mean("precision_gap").value_or(0)});
    copied.curves["K"].push_back({clusters, candidate.mean("copied_at_scale").value_or(0)});
    cost.curves["K"].push_back({clusters, sweep_cost(candidate)});
  }
  const Axis clusters{"Clusters, K", Scale::logarithmic};
  return line_chart(
      {"K", "Realism against copies", clusters, {"Lower is better", Scale::percent}, {}},
      {{"Precision gap", "first", &gap},
       {"Users copied", "second", &copied},
       {"Gap + 2 × copied", "reference", &cost}});
}

std::string section_html(const Section& section, std::string panels) {
  const auto& [topic, columns] = section;
  for (const Chart& chart : topic.charts) panels += line_chart(chart, columns);
  std::string details;
  for (const Table& table : topic.tables) {
    if (table.bars) panels += bar_chart(table, columns);
    (table.is_detail ? details : panels) += table_panel(cells_of(table, columns));
  }
  if (!details.empty())
    details = fmt::format(
        "<details><summary>More</summary><div class=\"panels\">{}</div></details>\n", details);
  return fmt::format("<h2>{}</h2>\n<p>{}</p>\n<div class=\"panels\">\n{}</div>\n{}", topic.title,
                     escaped(topic.explanation), panels, details);
}

/// Names without their folders, to keep it short.
std::string page_title(const Provenance& source) {
  const auto name_of = [](const std::filesystem::path& path) {
    return (path.has_filename() ? path : path.parent_path()).filename().string();
  };
  std::string real = name_of(source.reference_files.front());
  if (source.reference_files.size() > 1) {
    real += fmt::format(" and {} more", source.reference_files.size() - 1);
  }
  const std::string& folder = source.synthetic_folder;
  return fmt::format("{} against {}", folder.empty() ? "Synthetic data" : name_of(folder), real);
}

}  // namespace

std::string report_html(const Report& report) {
  std::string html = fmt::format(
      "{0}\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<title>{1}</title>\n<style>{2}</style>\n</head>\n<body>\n<h1>{1}</h1>\n"
      "<p>ratesynth evaluate: {3}; seed {4}</p>\n",
      html_opening, escaped(page_title(report.provenance)), report_style,
      escaped(reference_summary(report)), report.options.seed);
  const Recommendation advice = recommendation_of(report);
  html += fmt::format(R"(<section class="verdict advice"><small>Recommended</small><pre>{}</pre>)"
                      "<p>{}</p></section>\n",
                      escaped(advice.command), escaped(advice.reason));
  for (const Column& column : method_columns(report)) html += verdict_panel(column, report);
  for (const std::string& note : report.notes)
    html += fmt::format("<p class=\"note\">{}</p>\n", escaped(note));
  const std::vector<Section> sections = sections_of(report);
  for (const Section& section : sections) {
    const bool is_sweep = report.candidates().size() > 1 && &section == &sections.back();
    html += section_html(section, is_sweep ? sweep_chart(report) : "");
  }
  html += "</body>\n</html>\n";
  // A file's name need not be UTF-8. This replaces its stray bytes as report.json does.
  return nlohmann::json::parse(
      nlohmann::json(html).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

}  // namespace ratesynth::evaluate
