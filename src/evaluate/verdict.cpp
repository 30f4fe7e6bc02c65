#include <fmt/format.h>

#include <cmath>

#include "evaluate/limits.hpp"
#include "evaluate/tables.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/evaluate/report.hpp"

namespace ratesynth::evaluate {
namespace {

constexpr double widest_close_ratio = 0.10;
constexpr double least_good_transfer = 0.90;
constexpr double least_fair_transfer = 0.75;
constexpr double most_tolerable_copied = 0.001;
constexpr double most_tolerable_auc = 0.60;
/// The attack on rare pairs knows far more: the items of every real user.
constexpr double most_tolerable_pair_auc = 0.75;

double compared_users(const Report& report) {
  return report.study.reference.mean(shape_measure(&Shape::users)).value_or(0);
}

/// "90% to 105%". There are some `ratios`.
std::string range_text(const std::vector<double>& ratios) {
  const auto [lowest, highest] = std::ranges::minmax(ratios);
  return fmt::format("{:.0f}% to {:.0f}%", 100 * lowest, 100 * highest);
}

bool all_within(const std::vector<double>& ratios, double distance) {
  return std::ranges::all_of(ratios, [&](double ratio) { return std::abs(ratio - 1) <= distance; });
}

Judgement judge_recommenders(const Findings& dataset, const Report& report) {
  const Agreement found = agreement(dataset, report.study.reference);
  if (!has_enough_hits(report) || found.clear_pairs == 0 || found.ratios.empty()) {
    return {"recommenders", Grade::unknown, "Too little to compare",
            "The real users give too few hits, or too like scores, to tell recommenders apart."};
  }
  const std::vector<double> ratios = precision_ratios(dataset, report.study.reference);
  std::string detail = fmt::format(
      "{} of the {} that clearly differ on real data keep their order. Precision is {} of the real "
      "one.",
      found.clear_pairs_kept(), counted(found.clear_pairs, "pair"), range_text(ratios));
  if (!found.clear_pairs_lost.empty()) {
    const auto [better, worse] = found.clear_pairs_lost.back();
    detail += fmt::format(" {} no longer beats {}.", title_of(recommend::all_algorithms[better]),
                          title_of(recommend::all_algorithms[worse]));
    return {"recommenders", Grade::poor, "A different ranking", detail};
  }
  if (!all_within(ratios, widest_close_ratio)) {
    return {"recommenders", Grade::fair, "Same ranking, other scores", detail};
  }
  return {"recommenders", Grade::good, "Same ranking, like scores", detail};
}

Judgement judge_tuning(const Findings& dataset, const Report& report) {
  const Findings& real = report.study.reference;
  const auto real_precision = [&](size_t size) { return *real.mean(factor_measure(size)); };
  const auto real_best = best_size(real);
  const std::vector<double> ratios = factor_ratios(dataset, real);
  const double hits =
      real_best ? real_precision(*real_best) * list_length * scored_users_of(real) : 0;
  if (ratios.empty() || !real_best || hits < least_real_hits) {
    return {"tuning", Grade::unknown, "Too little to compare",
            "WRMF has too few hits on the real users to be tuned."};
  }
  const size_t best = best_size(dataset).value_or(0);
  const double loss = 1 - real_precision(best) / real_precision(*real_best);

  std::string detail = fmt::format("WRMF is best at {} factors, ", swept_factors[best]);
  detail += best == *real_best ? "as on real data."
                               : fmt::format("which on real data is {} behind the best, {}.",
                                             percent_text(loss), swept_factors[*real_best]);
  detail +=
      fmt::format(" Over all sizes, its precision is {} of the real one.", range_text(ratios));
  // Two counts of about so many hits differ by this share at two standard errors.
  const double chance_loss = 2 * std::sqrt(2 / hits);
  if (loss > std::max(0.05, chance_loss))
    return {"tuning", Grade::poor, "Another best size", detail};
  if (!all_within(ratios, widest_close_ratio)) {
    return {"tuning", Grade::fair, "A good size, other scores", detail};
  }
  return {"tuning", Grade::good, "Tuning carries over", detail};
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

constexpr const char* telling_pairs = "Rare pairs hint at who took part";

/// Whether an attack's AUC is above both `limit` and what chance gives.
bool beats(std::optional<double> auc, double limit, const Report& report) {
  // By chance, the AUC of two halves of n users has a variance of about 1 / 3n.
  return auc > std::max(limit, 0.5 + 2 / std::sqrt(3 * compared_users(report)));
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
  if (const auto by_pairs = dataset.mean(&Run::rare_pair_auc)) {
    detail += fmt::format(" Rare pairs of items give {:.2f}.", *by_pairs);
  }

  const std::string larger_clusters = report.spell("min_cluster_size", "");
  const bool copies = copies_people(dataset);
  if (copies || reveals_members(dataset, report)) {
    if (report.copying_methods.contains(dataset.method)) {
      detail += fmt::format(" Use {} or {}.", larger_clusters,
                            report.spell("method", report.advised_method));
    } else if (report.linking_methods.contains(dataset.method)) {
      detail += fmt::format(" Raise {} and {}.", report.spell("min_support", ""),
                            report.spell("min_item_users", ""));
    } else {
      detail += fmt::format(" Raise {}.", report.spell("min_item_users", ""));
    }
    return {"privacy", Grade::poor, copies ? "Copies real people" : "Reveals who took part",
            detail};
  }
  // The audit misses these when the user is not distinctive, though their ratings are copied too.
  if (copies_lone_user(dataset, report)) {
    return {
        "privacy", Grade::fair, "A rare copy",
        detail + " But a cluster of one user reproduces that user: use " + larger_clusters + "."};
  }
  if (copied.value_or(0) == 0 &&
      beats(dataset.mean(&Run::rare_pair_auc), most_tolerable_auc, report)) {
    return {"privacy", Grade::fair, telling_pairs,
            fmt::format("{} {} can lower that.", detail, report.spell("min_item_users", ""))};
  }
  if (!copied) return {"privacy", Grade::unknown, "Too little to audit", detail};
  if (*copied > 0) return {"privacy", Grade::fair, "A rare copy", detail};
  if (!auc) {
    return {"privacy", Grade::unknown, "No copy, membership untested",
            detail + " Membership was not tested, so it may still reveal who took part."};
  }
  return {"privacy", Grade::good, "No copy found", detail + " This is evidence, not a guarantee."};
}

Judgement judge_ratings(const Findings& dataset, const Report& report) {
  const auto variation = dataset.mean(rating_measure(&RatingShape::total_variation));
  if (!variation) return {"ratings", Grade::unknown, "Not measured", "The dataset has no ratings."};
  const auto means = dataset.mean(rating_measure(&RatingShape::item_mean_correlation));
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

Judgement judge_order(const Findings& dataset, const Report& report) {
  const Findings& real = report.study.reference;
  const Measure repeats = order_measure(&OrderShape::repeat_share);
  if (!dataset.mean(repeats)) {
    return {"order", Grade::unknown, "Not measured", "The dataset has no order."};
  }
  if (*real.mean(order_measure(&OrderShape::hit_rate)) * compared_users(report) < least_real_hits) {
    return {"order", Grade::unknown, "Too little to compare",
            "The next-item recommender has too few hits on the real users."};
  }
  const std::vector<double> ratios = hit_rate_ratios(dataset, real);
  const auto transfer = dataset.mean(&Run::next_item_transfer);
  const double repeat_gap = std::abs(*dataset.mean(repeats) - *real.mean(repeats));
  std::string detail = fmt::format(
      "The next-item hit rate, in order and shuffled, is {} of the real one.", range_text(ratios));
  if (transfer) {
    detail += fmt::format(" What it learns serves real users {:.0f}% as well.", 100 * *transfer);
  }
  if (report.study.timeline.repeats || repeat_gap > 0) {
    detail += fmt::format(" {} of the events are repeats, and {} of the real ones.",
                          percent_text(*dataset.mean(repeats)), percent_text(*real.mean(repeats)));
  }
  if (!all_within(ratios, 0.25) || transfer.value_or(1) < least_fair_transfer || repeat_gap > 0.1) {
    return {"order", Grade::poor, "Unlike the real order", detail};
  }
  if (!all_within(ratios, 0.12) || transfer.value_or(1) < least_good_transfer ||
      repeat_gap > 0.03) {
    return {"order", Grade::fair, "Roughly the real order", detail};
  }
  return {"order", Grade::good, "Like the real order", detail};
}

Judgement judge_times(const Findings& dataset) {
  const auto gaps = dataset.mean(time_measure(&TimeShape::gap_distance));
  if (!gaps) return {"times", Grade::unknown, "Not measured", "The dataset has no times."};
  const double times = *dataset.mean(time_measure(&TimeShape::time_distance));
  const auto items = dataset.mean(time_measure(&TimeShape::item_time_correlation));
  std::string detail =
      fmt::format("Gaps are {:.3f} from the real ones, and event times {:.3f}.", *gaps, times);
  if (items) detail += fmt::format(" Items' median times correlate at {:.2f}.", *items);
  if (std::max(*gaps, times) > 0.1) return {"times", Grade::poor, "Unlike the real times", detail};
  if (std::max(*gaps, times) > 0.05 || items.value_or(1) < 0.7) {
    return {"times", Grade::fair, "Roughly the real times", detail};
  }
  return {"times", Grade::good, "Like the real times", detail};
}

/// For a judgement of scores. Those from too few of a scaled catalogue's users cannot condemn it.
Judgement minding_variants(Judgement judgement, const Findings& dataset) {
  if (dataset.variant_users == 0 || judgement.grade == Grade::unknown) return judgement;
  judgement.detail += fmt::format(" That is on the items' variants, among {}.",
                                  counted(dataset.variant_users, "user"));
  if (!dataset.too_large_to_score) return judgement;
  return {judgement.topic, Grade::unknown, "Too large to score",
          judgement.detail + " The whole dataset is denser, and would score otherwise."};
}

std::string headline_of(const std::vector<Judgement>& judgements, const Findings& dataset) {
  const auto grade_of = [&](std::string_view topic) {
    const auto found = std::ranges::find(judgements, topic, &Judgement::topic);
    return found == judgements.end() ? Grade::unknown : found->grade;
  };
  const Grade recommenders = grade_of("recommenders");
  std::string headline;
  if (dataset.too_large_to_score) {
    headline = "Its catalogue is too large to say whether it can stand in for the real data.";
  } else if (recommenders == Grade::unknown) {
    headline = "There is too little real data to say whether this can stand in for it.";
  } else if (recommenders == Grade::poor) {
    headline = "It cannot stand in for the real data: recommenders rank differently on it.";
  } else if (grade_of("tastes") == Grade::poor) {
    headline = "Recommenders rank as on the real data, but these are not the real tastes.";
  } else if (recommenders == Grade::fair) {
    headline = "It can stand in for ranking recommenders, but not for their scores.";
  } else {
    headline = "It can stand in for the real data when comparing recommenders.";
  }
  if (grade_of("order") == Grade::poor) headline += " Its order is not the real one.";
  if (std::ranges::count(judgements, telling_pairs, &Judgement::summary) > 0) {
    return fmt::format("{} {}.", headline, telling_pairs);
  }
  constexpr std::array on_privacy{" No real user was found in it.", " It copies a rare real user.",
                                  " It exposes real people.", ""};
  return headline + on_privacy[static_cast<size_t>(grade_of("privacy"))];
}

}  // namespace

bool has_enough_hits(const Report& report) {
  const Findings& real = report.study.reference;
  double best = 0;
  for (size_t index = 0; index < recommend::all_algorithms.size(); ++index) {
    best = std::max(best, real.precision(index));
  }
  return best * list_length * scored_users_of(real) >= least_real_hits;
}

bool copies_people(const Findings& dataset) {
  return dataset.mean(&Run::copied_at_scale).value_or(0) > most_tolerable_copied;
}

bool copies_lone_user(const Findings& dataset, const Report& report) {
  return report.copying_methods.contains(dataset.method) &&
         dataset.mean(&Run::single_user_clusters).value_or(0) > 0;
}

bool reveals_members(const Findings& dataset, const Report& report) {
  return beats(dataset.mean(&Run::membership_auc), most_tolerable_auc, report) ||
         beats(dataset.mean(&Run::rare_pair_auc), most_tolerable_pair_auc, report);
}

std::string_view key_of(Grade grade) {
  constexpr std::array keys{"good", "fair", "poor", "unknown"};
  return keys[static_cast<size_t>(grade)];
}

Verdict verdict_on(const Findings& dataset, const Report& report) {
  const Study& study = report.study;
  std::vector<Judgement> judgements{minding_variants(judge_recommenders(dataset, report), dataset),
                                    judge_tastes(dataset, report), judge_privacy(dataset, report),
                                    minding_variants(judge_tuning(dataset, report), dataset)};
  if (study.rating_bins)
    judgements.push_back(minding_variants(judge_ratings(dataset, report), dataset));
  if (study.timeline.order)
    judgements.push_back(minding_variants(judge_order(dataset, report), dataset));
  if (study.timeline.times) judgements.push_back(judge_times(dataset));
  return {headline_of(judgements, dataset), judgements};
}

}  // namespace ratesynth::evaluate
