#include <fmt/format.h>

#include "evaluate/tables.hpp"

namespace ratesynth::evaluate {
namespace {

/// The section's tables, with their columns in line.
std::string section_text(const Section& section) {
  Cells lines;
  for (const Table& table : section.topic.tables) {
    const Cells cells = cells_of(table, section.columns);
    if (table.is_detail || cells.size() < 2) continue;
    lines.insert(lines.end(), cells.begin(), cells.end());
    lines.emplace_back();
  }
  std::vector<size_t> widths(1 + section.columns.size());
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
  return text;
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
  for (const Section& section : sections_of(report)) text += section_text(section);
  if (report.candidates().size() > 1) text += paragraph("", sweep_advice(report)) + '\n';
  for (const std::string& note : report.notes) text += paragraph("Note: ", note) + '\n';
  for (const Column& column : method_columns(report)) {
    const Verdict verdict = verdict_on(*column.findings, report);
    text += paragraph(fmt::format("Verdict ({}): ", column.title), verdict.headline);
    for (const auto& [topic, grade, summary, detail] : verdict.judgements) {
      text += paragraph(fmt::format("  {:13}{:9}", topic, key_of(grade)),
                        fmt::format("{}. {}", summary, detail));
    }
    text += '\n';
  }
  return text;
}

}  // namespace ratesynth::evaluate
