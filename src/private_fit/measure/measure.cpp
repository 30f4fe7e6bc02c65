#include "private_fit/measure/measure.hpp"

#include <cmath>
#include <numeric>

#include "private_fit/constants.hpp"
#include "private_fit/estimate/counts.hpp"
#include "private_fit/measure/private_log.hpp"
#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/methods/factor_model.hpp"

// Every choice here follows from the options and from earlier noisy results.
namespace ratesynth::private_fit {
namespace {

double strength_of(const PrivateLog& data, double budget) {
  return data.noisy_users() * std::sqrt(budget);
}

double cost_of(Share share, const PrivateLog& data) {
  const double budget = data.budget_left();
  return budget * std::clamp(share.need / strength_of(data, budget), share.least, share.most);
}

model::Histograms measure_degrees(PrivateLog& data, int32_t most_degree) {
  const double cost = cost_of(degrees_share, data);
  const std::vector<int32_t> bins = degree_bins(most_degree, strength_of(data, cost));
  const auto bin_of = [&](int32_t degree) {
    const auto above = std::ranges::upper_bound(bins, std::min(degree, most_degree));
    return static_cast<int32_t>(above - bins.begin()) - 1;
  };
  const NoisySums counts =
      data.noisy_counts({"degrees", cost}, static_cast<int32_t>(bins.size()) - 1, bin_of);
  return estimate_degrees(bins, counts, std::llround(data.noisy_users()));
}

/// Names the popular items, and guesses from the weight of the others how many they are.
void select_catalogue(PrivateLog& data, Statistics& noisy) {
  Selection selection = data.select_items({"item selection", selection_share * data.budget_left()});
  const double total = sum_over_users(noisy.degrees, [](double degree) {
    return std::sqrt(std::min<double>(degree, most_selection_votes));
  });
  const double unnamed = std::max(total - selection.weight, 0.0);
  const double most_degree = noisy.degrees.keys.back();
  noisy.anonymous_items =
      static_cast<int32_t>(std::max({1.0, unnamed / (unnamed_item_weight * selection.threshold),
                                     // Room for the longest user, and for a choice among them.
                                     most_degree - static_cast<double>(selection.ids.size()),
                                     8 * most_degree * unnamed / total}));
  noisy.anonymous_tag = data.random_words().front();
  data.settle_catalogue(selection.ids, noisy.anonymous_items);
  noisy.named_items = std::move(selection.ids);
}

/// Each rating counts as the nearest of the levels.
int32_t nearest_level(std::span<const float> levels, float rating) {
  const auto above = std::lower_bound(levels.begin(), levels.end() - 1, rating);
  const bool is_lower = above != levels.begin() && rating - above[-1] <= *above - rating;
  return static_cast<int32_t>(above - levels.begin()) - (is_lower ? 1 : 0);
}

model::RatingScale measure_levels(PrivateLog& data, double cost, const std::vector<float>& levels,
                                  const model::Histograms& degrees) {
  const auto count = static_cast<int32_t>(levels.size());
  const double interactions = sum_over_users(degrees, std::identity());
  const auto weight = static_cast<float>(data.noisy_users() / interactions);
  const NoisySums sums =
      data.noisy_sums({"rating levels", cost}, count, 1, [&](UserRow user, Contribution& part) {
        for (int32_t level = 0; level < count; ++level) part.add(level, 0);
        for (const float rating : user.ratings)
          part.weights[nearest_level(levels, rating)] += weight;
      });
  model::RatingScale scale{levels, {}};
  for (const double share : estimate_popularity(sums, interactions)) {
    scale.counts.push_back(std::max<int64_t>(1, std::llround(share)));
  }
  return scale;
}

RatingStatistics measure_ratings(PrivateLog& data, const NodeTables& node, double budget,
                                 const std::vector<float>& levels, const model::Histograms& degrees,
                                 std::span<const double> popularity) {
  RatingStatistics noisy{measure_levels(data, 0.1 * budget, levels, degrees), {}};
  const std::vector<float> scores = methods::factors::level_scores(noisy.scale);
  const auto score_of = [&](float rating) { return scores[nearest_level(levels, rating)]; };

  // Few users' scores are farther from zero than this on average, so few are clipped.
  constexpr float reach = 1.25;
  const auto score_items = [&](UserRow user, Contribution& part) {
    const float weight = 1 / (reach * std::sqrt(static_cast<float>(user.items.size())));
    for (size_t place = 0; place < user.ratings.size(); ++place) {
      part.add(user.items[place], weight * score_of(user.ratings[place]));
    }
  };
  const NoisySums sums = data.noisy_sums({"item ratings", 0.85 * budget},
                                         static_cast<int32_t>(popularity.size()), 1, score_items);
  noisy.qualities = node.build([&] { return estimate_means(sums, reach, popularity); });

  // Half the mean product of two of a user's scores, each less its item's quality.
  const auto pair_scores = [&](UserRow user, Contribution& part) {
    const auto degree = static_cast<float>(user.ratings.size());
    float sum = 0;
    float squares = 0;
    for (size_t place = 0; place < user.ratings.size(); ++place) {
      const float rest = score_of(user.ratings[place]) - noisy.qualities.means[user.items[place]];
      sum += rest;
      squares += rest * rest;
    }
    if (degree > 1) part.add(0, (sum * sum - squares) / (degree * (degree - 1)) / 2);
  };
  const NoisySums products = data.noisy_sums({"leniency", 0.05 * budget}, 1, 1, pair_scores);
  const double paired = sum_over_users(degrees, [](double degree) { return degree > 1 ? 1 : 0; });
  noisy.leniency_variance = std::clamp(2 * products.values[0] / std::max(paired, 1.0), 0.0, 0.7);
  return noisy;
}

void measure_degree_slopes(PrivateLog& data, const Subspace& subspace, Statistics& noisy) {
  const auto users = static_cast<double>(noisy.degrees.total_of(0));
  const double mean = sum_over_users(noisy.degrees, portable_log) / users;
  const auto square = [&](double degree) {
    return (portable_log(degree) - mean) * (portable_log(degree) - mean);
  };
  // Nearly all log degrees lie within this of their mean.
  const double reach = 2 * std::sqrt(sum_over_users(noisy.degrees, square) / users + 0.1);
  const auto contribute = [&](UserRow user, Contribution& part) {
    subspace.weigh(user.items, part);
    subspace.place(part);
    part.rows = {0};
    part.weights = {
        static_cast<float>((portable_log(static_cast<double>(user.items.size())) - mean) / reach)};
  };
  const NoisySums sums =
      data.noisy_sums({"factors by degree", data.budget_left()}, 1, subspace.factors(), contribute);
  // Only the rank that builds the model has the axes.
  if (subspace.axes().size() == 0) return;
  const double to_slope = 4 * std::sqrt(subspace.factors()) / (reach * users);
  const double doubt = to_slope * sums.sigma / likely_degree_slope;
  noisy.degree_slopes = to_slope / (1 + doubt * doubt) *
                        Eigen::RowVectorXd::Map(sums.values.data(), subspace.factors()) *
                        subspace.axes();
  noisy.mean_log_degree = mean;
}

void measure_factors(PrivateLog& data, const NodeTables& node, uint64_t seed, Statistics& noisy,
                     Log& log) {
  const double budget = (1 - degree_slope_share) * data.budget_left();
  const auto factors = static_cast<int32_t>(std::clamp<double>(
      std::sqrt(strength_of(data, budget)) / root_strength_per_factor, 2, usual_factors));
  Subspace& subspace =
      noisy.subspace.emplace(noisy.popularity, factors, 1 / std::sqrt(budget), seed, node);
  const auto contribute = [&](UserRow user, Contribution& part) {
    subspace.weigh(user.items, part);
    subspace.place(part);
  };
  for (int32_t round = 0; const double share : round_shares) {
    log.progress(round++, round_shares.size(), "rounds");
    const std::string name = "factors " + std::to_string(round);
    subspace.absorb(data.noisy_sums({name, share * budget}, subspace.rows(), factors, contribute),
                    node);
  }
  measure_degree_slopes(data, subspace, noisy);
}

}  // namespace

Statistics measure(Collective& ranks, Reference reference, const Options& options,
                   Mechanism& mechanism, Log& log) {
  PrivateLog data(ranks, std::move(reference), options, mechanism, log);
  Statistics noisy;
  if (options.catalogue) {
    noisy.named_items = shared_copy(*options.catalogue);
    noisy.degrees = measure_degrees(
        data, static_cast<int32_t>(std::min<int64_t>(noisy.named_items.size(), most_items_a_user)));
  } else {
    noisy.degrees = measure_degrees(data, most_items_a_user);
    select_catalogue(data, noisy);
  }
  const int32_t items = narrowed(noisy.named_items.size() + noisy.anonymous_items, "items");
  const bool has_ratings = !options.rating_levels.empty();
  const double for_ratings = has_ratings ? ratings_share * data.budget_left() : 0;
  const double for_choices = data.budget_left() - for_ratings;
  const bool has_factors =
      strength_of(data, for_choices) >= least_strength_for_factors && items > usual_factors;
  const NoisySums sums =
      data.noisy_sums({"popularity", has_factors ? cost_of(popularity_share, data) : for_choices},
                      items, 1, [](UserRow user, Contribution& part) {
                        for (const int32_t item : user.items) part.add(item, 1);
                      });
  const NodeTables node(ranks, 0);
  noisy.popularity = node.build([&] {
    return estimate_popularity(
        sums, sum_over_users(noisy.degrees, [](double degree) { return std::sqrt(degree); }));
  });
  if (has_ratings) {
    noisy.ratings = measure_ratings(data, node, for_ratings, options.rating_levels, noisy.degrees,
                                    noisy.popularity);
  }
  if (has_factors) measure_factors(data, node, options.seed, noisy, log);
  noisy.guarantee = data.guarantee();
  return noisy;
}

}  // namespace ratesynth::private_fit
