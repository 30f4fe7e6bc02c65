#include <cmath>

#include "ratesynth/evaluate/measures.hpp"

namespace ratesynth::evaluate {

Figure Findings::mean(const std::string& key) const {
  return figures.contains(key) ? recommend::mean_of(figures.at(key)) : Figure();
}

Figure Findings::spread(const std::string& key) const {
  if (!figures.contains(key) || figures.at(key).size() < 2) return std::nullopt;
  const Values& values = figures.at(key);
  const double centre = recommend::mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

void Topic::compare(const std::string& path, std::string name, Unit unit, Comparison comparison,
                    Bounds bounds) {
  const double sign = bounds.fair < bounds.good ? -1 : 1;
  // Other users may differ by somewhat more than these few halvings did.
  bounds.by_chance = [=](const Findings& real) {
    const double worst = real.mean(path).value_or(sign * 1e9);
    return sign < 0 ? worst - 0.15 : 1.2 * worst;
  };
  bounds.move_together = true;
  const auto figure = [sign, comparison = std::move(comparison)](const Trial& t) {
    Figure worst = t.halvings.empty() ? comparison(t.users, t.real) : Figure();
    for (const auto& [members, outsiders] : t.halvings) {
      const Figure value = comparison(outsiders, members);
      if (value && (!worst || sign * *value > sign * *worst)) worst = value;
    }
    return worst;
  };
  add(path, std::move(name), unit, figure, std::move(bounds));
}

std::vector<Measure> Topic::measures() const {
  std::vector<Measure> all;
  for (const Table& table : tables) std::ranges::copy(table.measures, std::back_inserter(all));
  return all;
}

bool Topic::is_in(const Findings& findings) const {
  return std::ranges::any_of(measures(),
                             [&](auto& row) { return findings.figures.contains(row.key); });
}

Findings measure(std::span<const Topic> topics, Trial trial) {
  Findings found;
  for (const Topic& topic : topics) {
    if (!topic.prepare(trial)) continue;
    for (const Measure& row : topic.measures()) {
      const auto* of_trial = std::get_if<OfTrial>(&row.figure);
      if (const Figure value = of_trial ? (*of_trial)(trial) : Figure())
        found.figures[row.key] = {*value};
    }
    for (const Chart& chart : topic.charts) found.curves[chart.key] = chart.curve(trial);
  }
  return found;
}

void summarize(std::span<const Topic> topics, Findings& dataset, const Findings& real) {
  for (const Topic& topic : topics) {
    for (const Measure& row : topic.measures()) {
      const auto* of_findings = std::get_if<OfFindings>(&row.figure);
      if (const Figure value = of_findings ? (*of_findings)(dataset, real) : Figure())
        dataset.figures[row.key] = {*value};
    }
  }
}

}  // namespace ratesynth::evaluate
