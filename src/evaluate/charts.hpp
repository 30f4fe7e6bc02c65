#pragma once

#include "ratesynth/evaluate/findings.hpp"

// Inline SVG. The page's style sheet gives the colours.

namespace ratesynth::evaluate {

/// `text` as the content of an element or a quoted attribute.
std::string escaped(std::string_view text);

/// A duration is in seconds, 1 or more, and a date in Unix seconds.
enum class Scale { linear, percent, logarithmic, duration, date };

struct Axis {
  std::string title;
  Scale scale = Scale::linear;
};

struct Line {
  std::string name;
  /// A class of the style sheet.
  std::string style;
  std::vector<Point> points;
};

struct Bars {
  std::string name;
  std::string style;
  /// One for each group.
  std::vector<Estimate> heights;
};

/// Linear and percent axes start at 0. Lines of few points have them marked.
std::string line_chart(std::string_view title, const Axis& x, const Axis& y,
                       const std::vector<Line>& lines);
/// Whiskers show the spread.
std::string bar_chart(std::string_view title, const std::vector<std::string>& groups, const Axis& y,
                      const std::vector<Bars>& series);

}  // namespace ratesynth::evaluate
