#pragma once

#include "evaluate/tables.hpp"

// Inline SVG. The page's style sheet gives the colours.

namespace ratesynth::evaluate {

/// `text` as the content of an element or a quoted attribute.
std::string escaped(std::string_view text);

struct Line {
  std::string title;
  /// A class of the style sheet.
  std::string style;
  Curve points = {};
};

/// Linear and percent axes start at 0. Lines of few points have them marked.
std::string line_chart(std::string_view title, const Axis& x, const Axis& y,
                       const std::vector<Line>& lines);
/// A group for each measure. Whiskers show the spread.
std::string bar_chart(const Table& table, const std::vector<Column>& columns);

}  // namespace ratesynth::evaluate
