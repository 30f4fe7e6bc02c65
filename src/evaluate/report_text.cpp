#include <fmt/format.h>

#include "evaluate/tables.hpp"
#include "ratesynth/evaluate/report.hpp"

namespace ratesynth::evaluate {
namespace {

std::string terminal_text(const Cell& cell) {
  return cell.spread.empty() ? cell.text : cell.text + " " + cell.spread;
}

/// Tables with the same columns, under one set of headings.
std::string stacked(const std::vector<Table>& tables) {
  std::vector<std::vector<std::string>> lines{tables.front().headings};
  for (const Table& table : tables) {
    if (&table != &tables.front()) lines.emplace_back();
    for (const std::vector<Cell>& row : table.rows) {
      std::ranges::transform(row, std::back_inserter(lines.emplace_back()), terminal_text);
    }
  }
  std::vector<size_t> widths(lines.front().size());
  for (const auto& line : lines) {
    for (size_t column = 0; column < line.size(); ++column) {
      widths[column] = std::max(widths[column], line[column].size() + 2);
    }
  }
  std::string text;
  for (const auto& line : lines) {
    for (size_t column = 0; column < line.size(); ++column) {
      text += fmt::format("{:{}}", line[column], widths[column]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text + '\n';
}

/// `label`, then `text` in lines that hang from its end.
std::string paragraph(const std::string& label, std::string_view text) {
  constexpr size_t line_width = 96;
  const size_t room = line_width - label.size();
  std::string lines = label;
  while (text.size() > room) {
    const size_t gap = text.rfind(' ', room);
    if (gap == std::string_view::npos) break;
    lines += fmt::format("{}\n{:{}}", text.substr(0, gap), "", label.size());
    text.remove_prefix(gap + 1);
  }
  return fmt::format("{}{}\n", lines, text);
}

}  // namespace

std::string report_text(const Report& report) {
  const Recommendation advice = recommendation_of(report);
  // The command stays on one line, to be copied.
  std::string text = advice.command.empty() ? "" : "Recommended: " + advice.command + '\n';
  text += paragraph("  ", advice.reason) + '\n';
  text += paragraph("Reference: ", reference_summary(report)) + '\n';
  text += stacked({top_n_table(report, "Precision@10", &TopNScores::precision),
                   agreement_table(report), audit_table(report), shape_table(report)});
  text += stacked({factor_table(report)});
  if (report.growth) text += stacked({growth_table(*report.growth)});
  if (report.study.timeline.order) text += stacked({order_table(report)});
  if (report.study.timeline.times) {
    text += stacked({time_table(report)}) + stacked({time_split_table(report)});
  }
  if (report.study.rating_bins) {
    text += stacked({rating_error_table(report, std::nullopt), rating_shape_table(report)});
  }
  if (report.candidates().size() > 1) {
    text += stacked({sweep_table(report)}) + paragraph("", sweep_advice(report)) + '\n';
  }
  for (const std::string& note : report.notes) text += paragraph("Note: ", note) + '\n';
  for (const Column& column : columns_of(report)) {
    if (!column.is_synthetic()) continue;
    const Verdict verdict = verdict_on(column.findings, report);
    text += paragraph(fmt::format("Verdict ({}): ", column.title), verdict.headline);
    for (const Judgement& judgement : verdict.judgements) {
      text += paragraph(fmt::format("  {:13}{:9}", judgement.topic, key_of(judgement.grade)),
                        judgement.detail);
    }
    text += '\n';
  }
  return text;
}

}  // namespace ratesynth::evaluate
