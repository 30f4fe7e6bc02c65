#include <fmt/format.h>
#include <fmt/ranges.h>

#include "evaluate/limits.hpp"
#include "evaluate/tables.hpp"
#include "ratesynth/evaluate/report.hpp"

namespace ratesynth::evaluate {
namespace {

bool copies_anyone(const Findings& dataset, const Report& report) {
  return copies_people(dataset) || copies_lone_user(dataset, report);
}

/// The best first.
std::vector<const Findings*> ranked_methods(const Report& report) {
  std::vector<const Findings*> methods = report.other_methods();
  methods.insert(methods.begin(), &report.generated());
  std::ranges::stable_sort(methods, {}, [&](const Findings* dataset) {
    return std::pair(copies_anyone(*dataset, report),
                     realism_gap(*dataset, report.study.reference).value_or(0) +
                         2 * dataset->mean(&Run::copied_at_scale).value_or(0));
  });
  return methods;
}

std::string reason_for(const std::vector<const Findings*>& ranked, const Report& report) {
  std::vector<std::string> gaps;
  for (const Findings* dataset : ranked) {
    const auto gap = realism_gap(*dataset, report.study.reference);
    gaps.push_back(fmt::format("{} {}{}", dataset->method, gap ? percent_text(*gap) : "unknown",
                               copies_anyone(*dataset, report) ? " (copies real users)" : ""));
  }
  std::string reason =
      fmt::format("{} The mean gap to the real scores: {}.",
                  ranked.size() == 1 ? "No other method was judged."
                                     : "It best combines realism with copying nobody.",
                  fmt::join(gaps, ", "));
  if (!has_enough_hits(report)) reason += " With so few real hits, these gaps are mostly luck.";

  const auto exposes = [&](const Findings* dataset) {
    return copies_anyone(*dataset, report) || reveals_members(*dataset, report);
  };
  if (!exposes(ranked.front())) return reason;
  reason += " Read its verdict on privacy before you publish";
  const auto safer = std::ranges::find_if_not(ranked, exposes);
  if (safer == ranked.end()) return reason + ".";
  return fmt::format("{}: {} exposes less.", reason, report.spell("method", (*safer)->method));
}

}  // namespace

Recommendation recommendation_of(const Report& report) {
  const auto spelt = [&](std::string_view command, std::string_view options) {
    return report.spell_command ? report.spell_command(command, options) : "";
  };
  if (!report.provenance.synthetic_folder.empty()) {
    return {
        nullptr, spelt("evaluate", option("out", "method-report")),
        "That compares the methods and tests membership, which a finished dataset does not allow."};
  }
  const std::vector<const Findings*> ranked = ranked_methods(report);
  return {ranked.front(), spelt("fit", ranked.front()->options + " " + option("out", "model.h5")),
          reason_for(ranked, report)};
}

std::string sweep_advice(const Report& report) {
  if (report.candidates().size() < 2) return "";
  const Findings& best = report.generated();
  const auto clusters_of = [&](const Findings& candidate) {
    return report.spell("clusters", fmt::to_string(cluster_count(candidate)));
  };
  std::string advice = fmt::format(
      "Use {}: of those tried, it has the lowest precision gap plus twice the share of "
      "users copied.",
      clusters_of(best));
  if (!has_enough_hits(report)) advice += " With so few real hits, the choice is mostly luck.";
  if (best.mean(&Run::copied_at_scale).value_or(0) == 0) return advice;

  const Findings* safe = nullptr;
  for (const Findings& candidate : report.candidates()) {
    if (candidate.mean(&Run::copied_at_scale) == 0.0 &&
        (safe == nullptr || sweep_cost(candidate, report.study.reference) <
                                sweep_cost(*safe, report.study.reference))) {
      safe = &candidate;
    }
  }
  if (safe == nullptr) return advice + " Every K tried copied somebody.";
  return advice + fmt::format(" The best with no copy found is {}.", clusters_of(*safe));
}

std::span<const Findings> Report::candidates() const {
  const auto& all = study.synthetic;
  return std::span(all).first(std::ranges::count(all, all.front().method, &Findings::method));
}

const Findings& Report::generated() const {
  const auto all = candidates();
  return *std::ranges::min_element(
      all, {}, [&](const Findings& candidate) { return sweep_cost(candidate, study.reference); });
}

std::vector<const Findings*> Report::other_methods() const {
  std::vector<const Findings*> others;
  for (const Findings& other : std::span(study.synthetic).subspan(candidates().size())) {
    if (!other.runs.empty()) others.push_back(&other);
  }
  return others;
}

}  // namespace ratesynth::evaluate
