#pragma once

#include "ratesynth/evaluate/report.hpp"

// What the terminal and the page both show, as plain text.

namespace ratesynth::evaluate {

struct Column {
  /// "METHOD, K=200"
  std::string title;
  /// A class of the page's style sheet.
  std::string style;
  const Findings* findings;
};

/// One for each of the report's methods.
std::vector<Column> method_columns(const Report& report);

struct Section {
  Topic topic;
  /// The datasets that have some figure of it.
  std::vector<Column> columns;
};

/// The study's topics, then any growth, and last any sweep.
std::vector<Section> sections_of(const Report& report);

/// The headings, then a row for each measure that some dataset has. A spread follows " ± ".
using Cells = std::vector<std::vector<std::string>>;
Cells cells_of(const Table& table, const std::vector<Column>& columns);

/// "-" for nothing. A positive share never shows as zero, and a date is "2014-07-23 13:05" in UTC.
std::string figure_text(Figure figure, Unit unit);
std::string_view key_of(Grade grade);
/// The K asked for, or else the mean of the fits'; 0 if unknown.
int64_t cluster_count(const Findings& findings);
/// The reference and the sample of it, in a line.
std::string reference_summary(const Report& report);

}  // namespace ratesynth::evaluate
