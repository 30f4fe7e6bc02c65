#include "evaluate/tables.hpp"

#include <fmt/chrono.h>

#include <cmath>

#include "ratesynth/core/text.hpp"

namespace ratesynth::evaluate {
namespace {

Section sweep_section(const Report& report) {
  const std::array shown{"clear_pairs_lost", "precision_gap", "transfer",
                         "highest_auc",      "most_found",    "copied_at_scale"};
  Section section{{"", "Choosing K", sweep_advice(report)}, {}};
  Table& table = section.topic.table("K");
  for (const Topic& topic : report.study.topics) {
    std::ranges::copy_if(
        topic.measures(), std::back_inserter(table.measures),
        [&](const Measure& row) { return std::ranges::count(shown, row.key) > 0; });
  }
  for (const Findings& candidate : report.candidates()) {
    const char* mark = &candidate == &report.generated() ? " (best)" : "";
    section.columns.push_back({with_commas(cluster_count(candidate)) + mark, "", &candidate});
  }
  return section;
}

}  // namespace

std::vector<Column> method_columns(const Report& report) {
  constexpr std::array styles{"generated", "other_method", "first", "second"};
  std::vector<Column> columns;
  for (const Findings* dataset : report.methods()) {
    const int64_t clusters = cluster_count(*dataset);
    columns.push_back(
        {clusters == 0 ? "synthetic" : fmt::format("{}, K={}", dataset->method, clusters),
         styles[columns.size() % styles.size()], dataset});
  }
  return columns;
}

std::vector<Section> sections_of(const Report& report) {
  std::vector<Column> all = method_columns(report);
  all.insert(all.begin(), {"real", "reference", &report.study.reference});
  all.push_back({"baseline", "baseline", &report.study.baseline});
  std::vector<Section> sections;
  for (const Topic& topic : report.study.topics) {
    sections.push_back({topic, all});
    std::erase_if(sections.back().columns,
                  [&](auto& column) { return !topic.is_in(*column.findings); });
  }
  if (const auto& growth = report.growth; !growth.empty()) {
    sections.push_back({growth_topic(),
                        {{"all real users", "reference", &growth[0]},
                         {"a tenth", "baseline", &growth[1]},
                         {"grown from it", "generated", &growth[2]}}});
  }
  if (report.candidates().size() > 1) sections.push_back(sweep_section(report));
  return sections;
}

Cells cells_of(const Table& table, const std::vector<Column>& columns) {
  Cells cells{{table.heading}};
  for (const Column& column : columns) cells.front().push_back(column.title);
  for (const Measure& row : table.measures) {
    std::vector<std::string> line{row.title};
    for (const Column& column : columns) {
      line.push_back(figure_text(column.findings->mean(row.key), row.unit));
      const Figure spread = column.findings->spread(row.key);
      if (spread > 0 && (row.unit == Unit::number || row.unit == Unit::score))
        line.back() += " ± " + figure_text(spread, row.unit);
    }
    if (std::count(line.begin() + 1, line.end(), "-") < std::ssize(columns)) cells.push_back(line);
  }
  return cells;
}

std::string figure_text(Figure figure, Unit unit) {
  if (!figure) return "-";
  const double value = *figure;
  if (unit == Unit::count) return with_commas(std::llround(value));
  if (unit == Unit::date) {
    const auto seconds = static_cast<std::time_t>(std::clamp(value, -1e15, 1e15));
    return fmt::format("{:%Y-%m-%d %H:%M}", fmt::gmtime(seconds));
  }
  if (unit == Unit::percent && value < 0.001) return fmt::format("{:.1g}%", 100 * value);
  if (unit == Unit::percent) return fmt::format("{:.1f}%", 100 * value);
  return fmt::format("{:.{}f}", value, unit == Unit::score ? 4 : value < 10 ? 3 : 1);
}

std::string_view key_of(Grade grade) {
  constexpr std::array keys{"good", "fair", "poor", "unknown"};
  return keys[static_cast<size_t>(grade)];
}

int64_t cluster_count(const Findings& findings) {
  return findings.asked_clusters.value_or(
      std::llround(findings.mean("fitted_clusters").value_or(0)));
}

std::string reference_summary(const Report& report) {
  const Provenance& source = report.provenance;
  std::string summary =
      fmt::format("{}, {}, {}", counted(source.users, "user"), counted(source.items, "item"),
                  counted(source.interactions, "interaction"));
  if (source.threshold) summary += fmt::format(" rated above {}", *source.threshold);
  if (source.sampled_users < source.users) {
    summary += fmt::format("; judged on a sample of {}", counted(source.sampled_users, "user"));
  }
  return fmt::format("{}; {}", summary, counted(report.options.repeats, "repeat"));
}

}  // namespace ratesynth::evaluate
