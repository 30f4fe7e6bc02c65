#include <fmt/format.h>

#include <cmath>

#include "evaluate/tables.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/evaluate/report.hpp"

namespace ratesynth::evaluate {
namespace {

/// Below this, precision is mostly luck.
constexpr double least_real_hits = 100;
constexpr double widest_close_ratio = 0.10;
constexpr double least_good_transfer = 0.90;
constexpr double least_fair_transfer = 0.75;
constexpr double most_tolerable_copied = 0.001;
constexpr double most_tolerable_auc = 0.60;

double compared_users(const Report& report) {
  return report.study.reference.mean(shape_measure(&Shape::users)).value_or(0);
}

bool has_enough_hits(const Report& report) {
  double best = 0;
  for (size_t index = 0; index < recommend::all_algorithms.size(); ++index) {
    best = std::max(best, report.study.reference.precision(index));
  }
  return best * list_length * compared_users(report) >= least_real_hits;
}

Judgement judge_recommenders(const Findings& dataset, const Report& report) {
  const Agreement found = agreement(dataset, report.study.reference);
  if (!has_enough_hits(report) || found.clear_pairs == 0 || found.ratios.empty()) {
    return {"recommenders", Grade::unknown, "Too little to compare",
            "The real users give too few hits, or too like scores, to tell recommenders apart."};
  }
  const auto [lowest, highest] = std::ranges::minmax(found.ratios);
  std::string detail = fmt::format(
      "{} of the {} that clearly differ on real data keep their order. Precision is {:.0f}% to "
      "{:.0f}% of the real one.",
      found.clear_pairs_kept(), counted(found.clear_pairs, "pair"), 100 * lowest, 100 * highest);
  if (!found.clear_pairs_lost.empty()) {
    const auto [better, worse] = found.clear_pairs_lost.back();
    detail += fmt::format(" {} no longer beats {}.", title_of(recommend::all_algorithms[better]),
                          title_of(recommend::all_algorithms[worse]));
    return {"recommenders", Grade::poor, "A different ranking", detail};
  }
  if (std::max(1 - lowest, highest - 1) > widest_close_ratio) {
    return {"recommenders", Grade::fair, "Same ranking, other scores", detail};
  }
  return {"recommenders", Grade::good, "Same ranking, like scores", detail};
}

Judgement judge_tastes(const Findings& dataset, const Report& report) {
  const auto transfer = dataset.mean(&Run::transfer);
  if (!transfer || !has_enough_hits(report)) {
    return {"tastes", Grade::unknown, "Not measured",
            "Transfer needs shared items and enough real users to learn from."};
  }
  std::string detail =
      fmt::format("Synthetic neighbours serve real users {:.0f}% as well as real neighbours do",
                  100 * *transfer);
  if (const auto baseline = report.study.baseline.mean(&Run::transfer)) {
    detail += fmt::format("; the unclustered baseline reaches {:.0f}%", 100 * *baseline);
  }
  detail += report.provenance.synthetic_folder.empty()
                ? "."
                : ". That flatters a dataset whose model saw these users.";
  if (*transfer >= least_good_transfer) return {"tastes", Grade::good, "The real tastes", detail};
  if (*transfer >= least_fair_transfer) return {"tastes", Grade::fair, "Blurred tastes", detail};
  return {"tastes", Grade::poor, "Not the real tastes", detail};
}

Judgement judge_privacy(const Findings& dataset, const Report& report) {
  const int64_t distinctive = report.study.distinctive_users;
  const auto copied = dataset.mean(&Run::copied_at_scale);
  const auto auc = dataset.mean(&Run::membership_auc);
  std::string detail;
  if (copied) {
    detail =
        fmt::format("Of {}, {} copied among {}.", counted(distinctive, "distinctive real user"),
                    *copied == 0 ? "none is" : percent_text(*copied) + " are",
                    counted(dataset.audited_users, "synthetic user"));
  } else {
    detail = distinctive == 0 ? "No real user is distinctive, so a copy would not be noticed."
                              : "With no item in common, there is nothing to search for copies.";
  }
  if (auc) detail += fmt::format(" Membership AUC is {:.2f}, where 0.5 is chance.", *auc);

  // By chance, the AUC of two halves of n users has a variance of about 1 / 3n.
  const double chance_auc = 0.5 + 2 / std::sqrt(3 * compared_users(report));
  const bool copies_lone_users = report.copying_methods.contains(dataset.method);
  const std::string larger_clusters = report.spell("min_cluster_size", "");
  const bool copies = copied.value_or(0) > most_tolerable_copied;
  if (copies || auc.value_or(0) > std::max(most_tolerable_auc, chance_auc)) {
    if (copies_lone_users) {
      detail += fmt::format(" Use {} or {}.", larger_clusters,
                            report.spell("method", report.advised_method));
    }
    return {"privacy", Grade::poor, copies ? "Copies real people" : "Reveals who took part",
            detail};
  }
  // The audit misses these when the user is not distinctive, though their ratings are copied too.
  if (copies_lone_users && dataset.mean(&Run::single_user_clusters).value_or(0) > 0) {
    return {
        "privacy", Grade::fair, "A rare copy",
        detail + " But a cluster of one user reproduces that user: use " + larger_clusters + "."};
  }
  if (!copied) return {"privacy", Grade::unknown, "Too little to audit", detail};
  if (*copied > 0) return {"privacy", Grade::fair, "A rare copy", detail};
  return {"privacy", Grade::good, "No copy found", detail + " This is evidence, not a guarantee."};
}

Judgement judge_ratings(const Findings& dataset, const Report& report) {
  const auto variation = dataset.mean(rating_measure(&RatingShape::total_variation));
  if (!variation) return {"ratings", Grade::unknown, "Not measured", "The dataset has no ratings."};
  const auto means = dataset.mean(item_mean_measure());
  const auto gap = widest_error_gap(dataset, report.study.reference);
  std::string detail = fmt::format("The histogram is {:.3f} from the real one.", *variation);
  if (means) detail += fmt::format(" Item means correlate at {:.2f}.", *means);
  if (!gap) {
    return {"ratings", Grade::unknown, "Too little to compare",
            detail + " Predictors need users with more than 10 ratings, not all equal."};
  }
  detail +=
      fmt::format(" Every predictor's error is within {} of its real one.", percent_text(*gap));
  if (*variation > 0.05 || means.value_or(1) < 0.8) {
    return {"ratings", Grade::poor, "Unlike the real ratings", detail};
  }
  if (*variation > 0.02 || means.value_or(1) < 0.9 || *gap > 0.07) {
    return {"ratings", Grade::fair, "Roughly the real ratings", detail};
  }
  return {"ratings", Grade::good, "Like the real ratings", detail};
}

std::string headline_of(Grade recommenders, Grade tastes, Grade privacy) {
  std::string headline;
  if (recommenders == Grade::unknown) {
    headline = "There is too little real data to say whether this can stand in for it.";
  } else if (recommenders == Grade::poor) {
    headline = "It cannot stand in for the real data: recommenders rank differently on it.";
  } else if (tastes == Grade::poor) {
    headline = "Recommenders rank as on the real data, but these are not the real tastes.";
  } else if (recommenders == Grade::fair) {
    headline = "It can stand in for ranking recommenders, but not for their scores.";
  } else {
    headline = "It can stand in for the real data when comparing recommenders.";
  }
  constexpr std::array on_privacy{" No real user was found in it.", " It copies a rare real user.",
                                  " It exposes real people.", ""};
  return headline + on_privacy[static_cast<size_t>(privacy)];
}

}  // namespace

std::string_view key_of(Grade grade) {
  constexpr std::array keys{"good", "fair", "poor", "unknown"};
  return keys[static_cast<size_t>(grade)];
}

Verdict verdict_on(const Findings& dataset, const Report& report) {
  std::vector<Judgement> judgements{judge_recommenders(dataset, report),
                                    judge_tastes(dataset, report), judge_privacy(dataset, report)};
  if (report.study.rating_bins) judgements.push_back(judge_ratings(dataset, report));
  return {headline_of(judgements[0].grade, judgements[1].grade, judgements[2].grade), judgements};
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
  const std::span all(study.synthetic);
  return all.back().method == all.front().method ? all : all.first(all.size() - 1);
}

const Findings& Report::generated() const {
  const auto all = candidates();
  return *std::ranges::min_element(
      all, {}, [&](const Findings& candidate) { return sweep_cost(candidate, study.reference); });
}

const Findings* Report::other_method() const {
  const Findings& last = study.synthetic.back();
  return candidates().size() < study.synthetic.size() && !last.runs.empty() ? &last : nullptr;
}

}  // namespace ratesynth::evaluate
