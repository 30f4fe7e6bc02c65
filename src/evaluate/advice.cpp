#include <fmt/ranges.h>

#include "evaluate/tables.hpp"

namespace ratesynth::evaluate {
namespace {

double copy_penalty(const Findings& dataset) {
  return 2 * dataset.mean("copied_at_scale").value_or(0);
}

std::string noise_warning(const Report& report) {
  const bool is_noisy = !report.study.topics.front().can_grade(report.study.reference);
  return is_noisy ? " With so few real hits, the choice is mostly noise." : "";
}

}  // namespace

double sweep_cost(const Findings& dataset) {
  return dataset.mean("precision_gap").value_or(0) + copy_penalty(dataset);
}

Recommendation recommendation_of(const Report& report) {
  const auto spelt = [&](std::string_view command, std::string_view options) {
    return report.spell_command ? report.spell_command(command, options) : "";
  };
  if (!report.provenance.synthetic_folder.empty()) {
    return {
        "", spelt("evaluate", option("out", "method-report")),
        "That compares the methods and runs the attacks, which a finished dataset does not allow."};
  }
  const auto privacy_of = [&](const Findings* dataset) {
    return verdict_on(*dataset, report).grade("privacy");
  };
  const auto exposes = [&](const Findings* dataset) {
    return privacy_of(dataset) == Grade::poor || dataset->mean("stored_users") > 0;
  };
  std::vector<const Findings*> ranked = report.methods();
  std::ranges::stable_sort(ranked, {}, [&](const Findings* dataset) {
    const double handicap = privacy_of(dataset) == Grade::good ? 0 : 0.05;
    const double gap = dataset->mean("realism_gap").value_or(0);
    return std::pair(exposes(dataset), gap + handicap + copy_penalty(*dataset));
  });
  std::vector<std::string> gaps(ranked.size());
  std::ranges::transform(ranked, gaps.begin(), [&](const Findings* dataset) {
    return fmt::format("{} {}{}", dataset->method,
                       figure_text(dataset->mean("realism_gap"), Unit::percent),
                       exposes(dataset) ? " (exposes real users)" : "");
  });
  const Findings* best = ranked.front();
  std::string reason = fmt::format(
      "{} The mean gap to the real scores: {}.{}",
      ranked.size() == 1 ? "No other method was judged." : "It best combines realism with privacy.",
      fmt::join(gaps, ", "), noise_warning(report));
  if (privacy_of(best) != Grade::good) {
    const auto safer = std::ranges::find(ranked, Grade::good, privacy_of);
    reason += " Read its verdict on privacy before you publish.";
    if (safer != ranked.end())
      reason += fmt::format(" {} exposes less.", report.spell("method", (*safer)->method));
  }
  return {best->method, spelt("fit", best->options + " " + option("out", "model.h5")), reason};
}

std::string sweep_advice(const Report& report) {
  if (report.candidates().size() < 2) return "";
  const auto clusters_of = [&](const Findings& candidate) {
    return report.spell("clusters", fmt::to_string(cluster_count(candidate)));
  };
  std::string advice = fmt::format(
      "Use {}: of those tried, it has the lowest precision gap plus twice the share of users "
      "copied.{}",
      clusters_of(report.generated()), noise_warning(report));
  if (copy_penalty(report.generated()) == 0) return advice;
  const Findings& safest =
      *std::ranges::min_element(report.candidates(), {}, [](const Findings& candidate) {
        return std::pair(copy_penalty(candidate) > 0, sweep_cost(candidate));
      });
  if (copy_penalty(safest) > 0) return advice + " Every K tried copied somebody.";
  return advice + fmt::format(" The best with no copy found is {}.", clusters_of(safest));
}

std::span<const Findings> Report::candidates() const {
  const auto& all = study.synthetic;
  return std::span(all).first(std::ranges::count(all, all.front().method, &Findings::method));
}

const Findings& Report::generated() const {
  return *std::ranges::min_element(candidates(), {}, sweep_cost);
}

std::vector<const Findings*> Report::methods() const {
  std::vector<const Findings*> all{&generated()};
  for (const Findings& other : std::span(study.synthetic).subspan(candidates().size()))
    all.push_back(&other);
  return all;
}

}  // namespace ratesynth::evaluate
