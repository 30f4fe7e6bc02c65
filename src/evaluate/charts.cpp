#include "evaluate/charts.hpp"

#include <fmt/format.h>

#include <cmath>

#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/core/text.hpp"

namespace ratesynth::evaluate {
namespace {

constexpr double chart_width = 520;
constexpr double chart_height = 280;
constexpr double plot_left = 60;
constexpr double plot_right = chart_width - 34;
constexpr double plot_top = 10;
constexpr double plot_bottom = chart_height - 42;

/// The least of 1, 2 or 5 times a power of ten that is `value` or more.
double round_step(double value) {
  double power = 1;
  while (power > value) power /= 10;
  while (power * 10 <= value) power *= 10;
  for (const double multiple : {1, 2, 5}) {
    if (multiple * power >= value) return multiple * power;
  }
  return 10 * power;
}

const std::map<double, std::string> duration_ticks{
    {1, "1 s"},        {60, "1 min"},          {3600, "1 h"},
    {86'400, "1 day"}, {2'592'000, "30 days"}, {315'576'000, "10 years"}};

/// Places values between two pixels, with round ticks at both ends.
class Ruler {
 public:
  Ruler(Scale scale, const std::vector<double>& values, double from_pixel, double to_pixel)
      : scale_(scale), from_pixel_(from_pixel), to_pixel_(to_pixel) {
    const double highest = values.empty() ? 0 : std::ranges::max(values);
    const double lowest = values.empty() ? 1 : std::ranges::min(values);
    if (scale == Scale::logarithmic) {
      set_logarithmic_ticks(lowest, highest);
    } else if (scale == Scale::duration) {
      set_duration_ticks(highest);
    } else if (scale == Scale::date) {
      const double step = std::max(highest - lowest, 1.0) / 4;
      for (int tick = 0; tick <= 4; ++tick) ticks_.push_back(lowest + tick * step);
    } else {
      set_linear_ticks(highest);
    }
  }

  const std::vector<double>& ticks() const { return ticks_; }

  double pixel(double value) const {
    const double first = stretched(ticks_.front());
    const double share = (stretched(value) - first) / (stretched(ticks_.back()) - first);
    return from_pixel_ + share * (to_pixel_ - from_pixel_);
  }

  std::string label(double value) const {
    if (scale_ == Scale::percent) return fmt::format("{:.3g}%", 100 * value);
    if (scale_ == Scale::duration) {
      const auto named = duration_ticks.find(value);
      return named != duration_ticks.end() ? named->second : duration_text(value);
    }
    if (scale_ == Scale::date) {
      const std::string moment = figure_text(value, Unit::date);
      const bool spans_days = ticks_.back() - ticks_.front() >= 4 * 86'400;
      return spans_days ? moment.substr(0, moment.find(' ')) : moment.substr(moment.size() - 11);
    }
    if (value >= 1000 && value < 1e7) return with_commas(std::llround(value));
    return fmt::format("{:.3g}", value);
  }

 private:
  void set_duration_ticks(double highest) {
    for (const auto& [seconds, name] : duration_ticks) {
      if (ticks_.size() < 2 || ticks_.back() < highest) ticks_.push_back(seconds);
    }
  }

  void set_linear_ticks(double highest) {
    const double step = highest > 0 ? round_step(highest / 6) : 1;
    ticks_ = {0, step};
    while (ticks_.back() < highest - step / 1000) {
      ticks_.push_back(step * static_cast<double>(ticks_.size()));
    }
  }

  /// Values are counts, so 1 or more.
  void set_logarithmic_ticks(double lowest, double highest) {
    const bool decades_only = highest > 500 * lowest;
    for (double tick = 1; ticks_.size() < 2 || ticks_.back() < highest;
         tick = decades_only ? 10 * tick : round_step(1.5 * tick)) {
      if (tick <= lowest) ticks_.clear();
      ticks_.push_back(tick);
    }
  }

  double stretched(double value) const {
    return scale_ == Scale::logarithmic || scale_ == Scale::duration ? portable_log(value) : value;
  }

  Scale scale_;
  double from_pixel_;
  double to_pixel_;
  std::vector<double> ticks_;
};

std::string svg_line(std::string_view style, Point from, Point to) {
  return fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", style, from.x,
                     from.y, to.x, to.y);
}

std::string svg_text(std::string_view anchor, Point at, std::string_view text) {
  return fmt::format(R"(<text text-anchor="{}" x="{:.1f}" y="{:.1f}">{}</text>)", anchor, at.x,
                     at.y, escaped(text));
}

std::string label_below(double x, std::string_view text) {
  return svg_text("middle", {x, plot_bottom + 17}, text);
}

std::string vertical_axis(const Axis& axis, const Ruler& ruler) {
  std::string svg;
  for (const double tick : ruler.ticks()) {
    const double y = ruler.pixel(tick);
    svg += svg_line("grid", {plot_left, y}, {plot_right, y});
    svg += svg_text("end", {plot_left - 6, y + 4}, ruler.label(tick));
  }
  return svg + "<g transform=\"rotate(-90)\">" +
         svg_text("middle", {-(plot_top + plot_bottom) / 2, 11}, axis.title) + "</g>";
}

std::string figure(std::string_view title, const auto& series, std::string_view svg) {
  std::string legend;
  for (const auto& entry : series) {
    legend +=
        fmt::format(R"(<span><i class="{}"></i>{}</span>)", entry.style, escaped(entry.title));
  }
  return fmt::format(R"(<figure><figcaption>{0}</figcaption><div class="legend">{1}</div>)"
                     R"(<svg viewBox="0 0 {2} {3}" role="img" aria-label="{0}">{4}</svg></figure>)"
                     "\n",
                     escaped(title), legend, chart_width, chart_height, svg);
}

}  // namespace

std::string escaped(std::string_view text) {
  constexpr std::string_view special = "<>&\"'";
  std::string safe;
  for (const char letter : text) {
    if (special.find(letter) == std::string_view::npos) {
      safe += letter;
    } else {
      safe += fmt::format("&#{};", int{letter});
    }
  }
  return safe;
}

std::string line_chart(std::string_view title, const Axis& x, const Axis& y,
                       const std::vector<Line>& lines) {
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Line& line : lines) {
    for (const Point& point : line.points) {
      xs.push_back(point.x);
      ys.push_back(point.y);
    }
  }
  const Ruler across(x.scale, xs, plot_left, plot_right);
  const Ruler up(y.scale, ys, plot_bottom, plot_top);
  std::string svg = vertical_axis(y, up);
  for (const double tick : across.ticks()) {
    svg += svg_line("grid", {across.pixel(tick), plot_top}, {across.pixel(tick), plot_bottom});
    svg += label_below(across.pixel(tick), across.label(tick));
  }
  svg += svg_text("middle", {(plot_left + plot_right) / 2, chart_height - 4}, x.title);

  // The first line is drawn last, and so on top.
  std::string drawn;
  for (const Line& line : lines) {
    std::string corners;
    std::string marks;
    for (const Point& point : line.points) {
      const Point at{across.pixel(point.x), up.pixel(point.y)};
      corners += fmt::format("{:.1f},{:.1f} ", at.x, at.y);
      if (line.points.size() > 10) continue;
      marks +=
          fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5"><title>{}: {}</title></circle>)",
                      at.x, at.y, across.label(point.x), up.label(point.y));
    }
    drawn.insert(0, fmt::format(R"(<g class="{}"><polyline points="{}"/>{}</g>)", line.style,
                                corners, marks));
  }
  return figure(title, lines, svg + drawn);
}

std::string bar_chart(const Table& table, const std::vector<Column>& columns) {
  Values tops;
  for (const Measure& row : table.measures) {
    for (const auto& [title, style, findings] : columns)
      tops.push_back(findings->mean(row.key).value_or(0) + findings->spread(row.key).value_or(0));
  }
  const Ruler up(table.bars->scale, tops, plot_bottom, plot_top);
  std::string svg = vertical_axis(*table.bars, up);
  const int64_t groups = std::ssize(table.measures);
  const double group_width = (plot_right - plot_left) / static_cast<double>(groups);
  const double bar_width = 0.8 * group_width / static_cast<double>(columns.size());
  for (int64_t group = 0; group < groups; ++group) {
    const Measure& row = table.measures[group];
    double left = plot_left + group_width * (static_cast<double>(group) + 0.1);
    if (group % divide_up(groups, 11) == 0) svg += label_below(left + 0.4 * group_width, row.title);
    for (const auto& [title, style, findings] : columns) {
      const double mean = findings->mean(row.key).value_or(0);
      svg +=
          fmt::format(R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}">)"
                      "<title>{}, {}: {}</title></rect>",
                      style, left, up.pixel(mean), 0.92 * bar_width, plot_bottom - up.pixel(mean),
                      escaped(row.title), escaped(title), up.label(mean));
      if (const Figure spread = findings->spread(row.key)) {
        const double middle = left + 0.46 * bar_width;
        svg += svg_line("whisker", {middle, up.pixel(std::max(0.0, mean - *spread))},
                        {middle, up.pixel(mean + *spread)});
      }
      left += bar_width;
    }
  }
  return figure(table.heading, columns, svg);
}

}  // namespace ratesynth::evaluate
