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
