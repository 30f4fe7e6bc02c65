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

/// Round values from the lowest of `values` or less to the highest or more.
Values ticks_for(Scale scale, const Values& values) {
  const double lowest = std::ranges::min(values);
  const double highest = std::ranges::max(values);
  Values ticks;
  const auto falls_short = [&] { return ticks.size() < 2 || ticks.back() < 0.9999 * highest; };
  if (scale == Scale::logarithmic) {
    for (double tick = 1; falls_short();
         tick = highest > 500 * lowest ? 10 * tick : round_step(1.5 * tick)) {
      if (tick <= lowest) ticks.clear();
      ticks.push_back(tick);
    }
  } else if (scale == Scale::duration) {
    for (const auto& [seconds, name] : duration_ticks) {
      if (falls_short()) ticks.push_back(seconds);
    }
  } else if (scale == Scale::date) {
    for (int tick = 0; tick <= 4; ++tick) ticks.push_back(lowest + tick * (highest - lowest) / 4);
  } else {
    const double step = scale == Scale::week ? 24 : highest > 0 ? round_step(highest / 6) : 1;
    while (falls_short()) ticks.push_back(step * static_cast<double>(ticks.size()));
  }
  return ticks;
}

/// Places values between two pixels.
struct Ruler {
  Scale scale;
  Values ticks;
  double from_pixel;
  double to_pixel;

  double pixel(double value) const {
    const bool is_logarithmic = scale == Scale::logarithmic || scale == Scale::duration;
    const auto placed = [&](double at) {
      return is_logarithmic ? portable_log(std::max(at, 1.0)) : at;
    };
    const double first = placed(ticks.front());
    return std::lerp(from_pixel, to_pixel,
                     (placed(value) - first) / (placed(ticks.back()) - first));
  }

  std::string label(double value) const {
    if (scale == Scale::percent) return fmt::format("{:.3g}%", 100 * value);
    constexpr std::array weekdays{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"};
    if (scale == Scale::week) return weekdays[std::lround(value) / 24 % 7];
    if (scale == Scale::duration)
      return duration_ticks.contains(value) ? duration_ticks.at(value) : duration_text(value);
    if (scale == Scale::date) {
      const std::string moment = figure_text(value, Unit::date);
      const bool spans_days = ticks.back() - ticks.front() >= 4 * 86'400;
      return spans_days ? moment.substr(0, moment.find(' ')) : moment.substr(moment.size() - 11);
    }
    return value >= 1000 ? with_commas(std::llround(value)) : fmt::format("{:.3g}", value);
  }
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
  for (const double tick : ruler.ticks) {
    const double y = ruler.pixel(tick);
    svg += svg_line("grid", {plot_left, y}, {plot_right, y});
    svg += svg_text("end", {plot_left - 6, y + 4}, ruler.label(tick));
  }
  return svg + "<g transform=\"rotate(-90)\">" +
         svg_text("middle", {-(plot_top + plot_bottom) / 2, 11}, axis.title) + "</g>";
}

std::string figure(std::string_view title, const std::vector<Column>& series,
                   std::string_view svg) {
  std::string legend;
  for (const Column& entry : series) {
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
    const bool is_plain = special.find(letter) == std::string_view::npos;
    safe += is_plain ? std::string(1, letter) : fmt::format("&#{};", int{letter});
  }
  return safe;
}

std::string line_chart(const Chart& chart, std::vector<Column> columns) {
  const auto& [key, title, x, y, curve] = chart;
  const auto points_of = [&](const Column& column) {
    return column.findings->curves.at(chart.key);
  };
  std::erase_if(columns, [&](const Column& column) { return points_of(column).empty(); });
  if (columns.empty()) return "";
  Values xs;
  Values ys;
  for (const Column& column : columns) {
    std::ranges::transform(points_of(column), std::back_inserter(xs), &Point::x);
    std::ranges::transform(points_of(column), std::back_inserter(ys), &Point::y);
  }
  const Ruler across{x.scale, ticks_for(x.scale, xs), plot_left, plot_right};
  const Ruler up{y.scale, ticks_for(y.scale, ys), plot_bottom, plot_top};
  std::string svg = vertical_axis(y, up);
  for (const double tick : across.ticks) {
    svg += svg_line("grid", {across.pixel(tick), plot_top}, {across.pixel(tick), plot_bottom});
    svg += label_below(across.pixel(tick), across.label(tick));
  }
  svg += svg_text("middle", {(plot_left + plot_right) / 2, chart_height - 4}, x.title);

  // The first line is drawn last, and so on top.
  std::string drawn;
  for (const Column& line : columns) {
    std::string corners;
    std::string marks;
    for (const Curve points = points_of(line); const Point& point : points) {
      const Point at{across.pixel(point.x), up.pixel(point.y)};
      corners += fmt::format("{:.1f},{:.1f} ", at.x, at.y);
      if (points.size() > 10) continue;
      marks +=
          fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5"><title>{}: {}</title></circle>)",
                      at.x, at.y, across.label(point.x), up.label(point.y));
    }
    drawn.insert(0, fmt::format(R"(<g class="{}"><polyline points="{}"/>{}</g>)", line.style,
                                corners, marks));
  }
  return figure(title, columns, svg + drawn);
}

std::string bar_chart(const Table& table, const std::vector<Column>& columns) {
  Values tops;
  for (const Measure& row : table.measures) {
    for (const auto& [title, style, findings] : columns)
      tops.push_back(findings->mean(row.key).value_or(0) + findings->spread(row.key).value_or(0));
  }
  const Ruler up{table.bars->scale, ticks_for(table.bars->scale, tops), plot_bottom, plot_top};
  std::string svg = vertical_axis(*table.bars, up);
  const int64_t groups = std::ssize(table.measures);
  const double group_width = (plot_right - plot_left) / static_cast<double>(groups);
  const bool is_crowded = std::ranges::any_of(table.measures, [&](const Measure& row) {
    return 5.5 * static_cast<double>(row.title.size()) > group_width;
  });
  const double bar_width = 0.8 * group_width / static_cast<double>(columns.size());
  for (int64_t group = 0; group < groups; ++group) {
    const Measure& row = table.measures[group];
    double left = plot_left + group_width * (static_cast<double>(group) + 0.1);
    svg += !is_crowded
               ? label_below(left + 0.4 * group_width, row.title)
               : fmt::format(R"svg(<g transform="translate({:.1f} {}) rotate(-45)">{}</g>)svg",
                             left + 0.4 * group_width + 3, plot_bottom + 7,
                             svg_text("end", {}, fmt::format("{:.8}", row.title)));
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
