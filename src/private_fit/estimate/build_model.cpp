#include "private_fit/estimate/build_model.hpp"

#include <fmt/format.h>

#include <functional>
#include <numeric>

#include "private_fit/constants.hpp"
#include "private_fit/estimate/choices.hpp"
#include "private_fit/estimate/counts.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/methods/factor_model.hpp"
#include "ratesynth/private_fit/fit.hpp"

namespace ratesynth::private_fit {
namespace {

/// Ratings follow the user's leniency and the item's quality.
void add_ratings(const Statistics& noisy, methods::factors::FactorModel& fitted) {
  const auto& [qualities, quality_variance] = noisy.ratings.qualities;
  const double leniency_variance = noisy.ratings.leniency_variance;
  methods::factors::RatingModel& ratings = fitted.ratings;
  ratings.qualities.assign(qualities.begin(), qualities.end());
  ratings.factors.resize(fitted.embeddings.size() * methods::factors::rating_factors);
  ratings.noise = std::sqrt(std::max(1 - leniency_variance - quality_variance, 0.1));
  const int64_t leniency = usual_factors + methods::factors::rating_factors;
  fitted.traits.roots[leniency * (fitted.traits.dimensions + 1)] =
      static_cast<float>(std::sqrt(leniency_variance));
}

void report_findings(const Statistics& noisy, Log& log) {
  if (noisy.anonymous_items > 0) {
    const auto sum_to = [&](int64_t items) {
      return std::accumulate(noisy.popularity.begin(), noisy.popularity.begin() + items, 0.0);
    };
    const double named = sum_to(noisy.named_items.size()) / sum_to(std::ssize(noisy.popularity));
    log.note(fmt::format(
        "{} had enough users to be named, and about {:.0f}% of the interactions go to {} in place "
        "of the others. A catalogue in {} would name them all, and leave {:.0f}% more budget for "
        "the rest",
        counted(noisy.named_items.size(), "item"), 100 * (1 - named),
        counted(noisy.anonymous_items, "anonymous item"), option("public_items"),
        100 * selection_share / (1 - selection_share)));
  }
  if (noisy.subspace && noisy.subspace->clear_factors() > 0) {
    log.note(fmt::format("{} stood above the noise",
                         counted(noisy.subspace->clear_factors(), "factor")));
  } else {
    log.warn(fmt::format(
        "no factor stands above the noise, so users draw their items by popularity alone. Factors "
        "need more users or a larger {}",
        option("epsilon")));
  }
}

}  // namespace

model::Model build_model(const Statistics& noisy, uint64_t seed, Log& log) {
  model::Model model;
  model.guarantee = noisy.guarantee;
  model.seed = seed;
  model.method = &method();
  model.degrees = noisy.degrees;
  model.users = noisy.degrees.total_of(0);
  model.interactions = std::llround(sum_over_users(noisy.degrees, std::identity()));
  model.cluster_sizes = {model.users};
  model.rating_scale = noisy.ratings.scale;
  model.item_ids = noisy.named_items;
  for (int32_t item = 0; item < noisy.anonymous_items; ++item) {
    model.item_ids.push_back(fmt::format("item-{:016x}-{}", noisy.anonymous_tag, item));
  }

  const auto fitted = std::make_shared<methods::factors::FactorModel>(match_choices(noisy, model));
  if (model.has_ratings()) {
    add_ratings(noisy, *fitted);
    SingleRank alone;
    methods::factors::calibrate_ratings(alone, model, fitted->ratings,
                                        [&](std::span<const float> levels, uint64_t key) {
                                          return sampler_of(*fitted, levels, key);
                                        });
  }
  model.item_model = fitted;
  report_findings(noisy, log);
  return model;
}

}  // namespace ratesynth::private_fit
