#pragma once

#include "evaluate/tables.hpp"

// Inline SVG. The page's style sheet gives the colours.

namespace ratesynth::evaluate {

/// `text` as the content of an element or a quoted attribute.
std::string escaped(std::string_view text);

/// Linear and percent axes start at 0. Lines of few points have them marked.
std::string line_chart(const Chart& chart, std::vector<Column> columns);
/// A group for each measure. Whiskers show the spread.
std::string bar_chart(const Table& table, const std::vector<Column>& columns);

}  // namespace ratesynth::evaluate
