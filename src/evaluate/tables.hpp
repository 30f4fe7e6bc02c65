#pragma once

#include "ratesynth/evaluate/report.hpp"

// What the terminal and the page both show, as plain text.

namespace ratesynth::evaluate {

enum class Role { reference, generated, other_method, baseline };

struct Column {
  Role role;
  /// "METHOD, K=200"
  std::string title;
  const Findings& findings;
  /// A class of the page's style sheet.
  std::string style = {};

  bool is_synthetic() const { return role == Role::generated || role == Role::other_method; }
};

std::string_view key_of(Role role);
/// In the order of `Role`.
std::vector<Column> columns_of(const Report& report);
/// Those for which `part` of a run was measured.
template <class Part>
std::vector<Column> columns_with(const Report& report, std::optional<Part> Run::*part) {
  std::vector<Column> columns;
  for (const Column& column : columns_of(report)) {
    if (column.findings.runs.front().*part) columns.push_back(column);
  }
  return columns;
}

struct Cell {
  std::string text;
  /// "± 0.002"
  std::string spread = {};
};

struct Table {
  /// The first is over the rows' names.
  std::vector<std::string> headings;
  std::vector<std::vector<Cell>> rows;
};

/// "12.3%", and enough places that a positive share never shows as zero.
std::string percent_text(double share);
/// "2014-07-23 13:05", in UTC.
std::string moment_text(double unix_seconds);
/// The K asked for, or else the first repeat's; 0 if unknown.
int64_t cluster_count(const Findings& findings);
/// The reference and the sample of it, in a line.
std::string reference_summary(const Report& report);

Table top_n_table(const Report& report, std::string heading, double TopNScores::*metric);
Table factor_table(const Report& report);
Table agreement_table(const Report& report);
Table audit_table(const Report& report);
Table shape_table(const Report& report);
Table size_table(const Report& report);
Table leading_items_table(const Report& report);
Table sweep_table(const Report& report);
Table growth_table(const Growth& growth);
Table order_table(const Report& report);
Table time_table(const Report& report);
Table time_split_table(const Report& report);
Table rating_shape_table(const Report& report);
/// Without `given`, the means over all of them.
Table rating_error_table(const Report& report, std::optional<size_t> given);

}  // namespace ratesynth::evaluate
