#include <algorithm>
#include <cmath>
#include <numeric>

#include "methods/links/fit_steps.hpp"
#include "ratesynth/core/fixed_point.hpp"
#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/model/trial_users.hpp"
#include "ratesynth/sampling/sort_row.hpp"

namespace ratesynth::methods::links {
namespace {

using Popularity = FixedPoint<20>;

// Short users have more of the popular items than long ones, and a walk treats both alike. This
// weight is halfway between matching an item's count and matching its share of the average user.
void add_popularity(const Interactions& rows, NodeSums& popularity) {
  for (int64_t user = 0; user < rows.users(); ++user) {
    const int64_t weight = Popularity::encode(1 / std::sqrt(rows.degree(user)));
    for (const int32_t item : rows.row(user)) popularity.add(item, weight);
  }
}

/// The log of the factor that a count needs. Its mean is zero where the count's is right.
double correction(double wanted, double seen) {
  return std::clamp((wanted - seen) / (wanted + prior_count), -1.0, 1.0);
}

uint8_t whole_chance(double chance) {
  return static_cast<uint8_t>(std::lround(chance * chance_unit));
}

class WalkCalibrator {
 public:
  /// Collective, as all its calls are. It starts without links.
  WalkCalibrator(Collective& ranks, const Reference& reference, const Model& model,
                 LinkModel& link_model)
      : ranks_(ranks),
        node_(ranks),
        model_(model),
        link_model_(link_model),
        boosts_(node_.tabulate(model.items(), [](int64_t) { return 1.0F; })) {
    NodeSums sums(ranks, model.items());
    add_popularity(reference.rows, sums);
    real_popularity_ = sums.finish();
    link_model.links = Links::none(model.items(), node_);
    apply_boosts();
  }

  void take_links(CountedLinks counted) {
    counted_ = std::move(counted);
    Links& links = link_model_.links;
    links.offsets = std::move(counted_.offsets);
    links.targets = node_.zeros<int32_t>(links.offsets.back());
    links.strengths = node_.zeros<uint8_t>(links.offsets.back());
    apply_boosts();
  }

  void set_follow(double follow) {
    link_model_.links.follow_chances = node_.tabulate(model_.items(), [&](int64_t item) {
      return whole_chance(std::min(most_follow_chance, follow * counted_.linked_shares[item]));
    });
    link_model_.stay_chance = whole_chance(std::min(most_stay_chance, follow * stay_per_follow));
  }

  std::unique_ptr<model::ItemSampler> sampler() const {
    return sampler_of(model_, link_model_, {},
                      random_key(model_.seed, Purpose("links trials"), 0)[0], node_);
  }

  /// Draws a trial, and moves the background's biases by `bias_gain` times their error
  /// and the items' boosts by `boost_gain` times theirs.
  void match_popularity(int64_t scale, double bias_gain, double boost_gain) {
    const model::TrialUsers trial(
        model_,
        scale * std::clamp(model_.interactions, least_round_interactions, most_round_interactions));
    NodeSums sums(ranks_, model_.items());
    int64_t drawn = 0;
    trial.draw(ranks_, *sampler(), next_round_++, [&](const Interactions& rows) {
      add_popularity(rows, sums);
      drawn += rows.size();
    });
    const LookupTable<int64_t> popularity = sums.finish();

    // Both in units of one of the trial's interactions.
    const auto interactions = static_cast<double>(reduce(ranks_, drawn));
    const auto total_of = [](std::span<const int64_t> parts) {
      return static_cast<double>(std::accumulate(parts.begin(), parts.end(), int64_t{0}));
    };
    const double seen_unit = interactions / total_of(popularity);
    const double real_unit = interactions / total_of(real_popularity_);
    const auto correction_of = [&](int64_t real, int64_t seen) {
      return correction(static_cast<double>(real) * real_unit,
                        static_cast<double>(seen) * seen_unit);
    };
    node_.split(model_.items(), [&](int64_t item) {
      const auto factor = static_cast<float>(
          portable_exp(boost_gain * correction_of(real_popularity_[item], popularity[item])));
      boosts_[item] = std::clamp(boosts_[item] * factor, 1 / most_boost, most_boost);
    });
    factors::Embeddings& embeddings = link_model_.background.embeddings;
    std::vector<int64_t> totals(2 * embeddings.size());
    for (auto [item, end] = even_share(model_.items(), ranks_.size(), ranks_.rank()); item < end;
         ++item) {
      totals[2 * embeddings.of_item[item]] += real_popularity_[item];
      totals[2 * embeddings.of_item[item] + 1] += popularity[item];
    }
    ranks_.allreduce(totals, Reduction::sum);
    for (int32_t embedding = 0; embedding < embeddings.size(); ++embedding) {
      const double error = correction_of(totals[2 * embedding], totals[2 * embedding + 1]);
      float& bias = embeddings.biases[embedding];
      bias = std::clamp(bias + static_cast<float>(bias_gain * error), -factors::bias_limit,
                        factors::bias_limit);
    }
    apply_boosts();
  }

 private:
  /// A boost weighs its item among each source's links, and within its group.
  void apply_boosts() {
    link_model_.background.embeddings.item_counts =
        node_.tabulate(model_.items(), [&](int64_t item) {
          return static_cast<uint32_t>(std::min<double>(
              int32_limit, link_model_.real_counts[item] * boosts_[item] * most_boost + 0.5));
        });
    node_.split(model_.items(), [&](int64_t item) { weigh_links(item); });
  }

  void weigh_links(int64_t item) {
    Links& links = link_model_.links;
    const int64_t first = links.offsets[item];
    const auto count = static_cast<int32_t>(links.offsets[item + 1] - first);
    if (count == 0) return;
    std::array<float, model::most_links> weights{};
    for (int32_t place = 0; place < count; ++place)
      weights[place] = counted_.weights[first + place] * boosts_[counted_.targets[first + place]];
    const float heaviest = std::ranges::max(weights);
    // Sorted as one number each: by falling strength, and then by place.
    std::array<int32_t, model::most_links + sampling::sort_slack> keys;
    for (int32_t place = 0; place < count; ++place) {
      const auto strength = static_cast<int32_t>(1.5F + 254 * std::sqrt(weights[place] / heaviest));
      keys[place] = (255 - strength) * model::most_links + place;
    }
    sampling::sort_row(std::span(keys).first(count));
    for (int32_t place = 0; place < count; ++place) {
      links.targets[first + place] = counted_.targets[first + keys[place] % model::most_links];
      links.strengths[first + place] = static_cast<uint8_t>(255 - keys[place] / model::most_links);
    }
  }

  Collective& ranks_;
  NodeTables node_;
  const Model& model_;
  LinkModel& link_model_;
  /// Its offsets have moved to the model.
  CountedLinks counted_;
  LookupTable<int64_t> real_popularity_;
  LookupTable<float> boosts_;
  /// Past the users that the baseline draws.
  int32_t next_round_ = 16;
};

/// Collective. The setting at which trial users' pairs have the real support, or else the nearest.
double find_follow(WalkCalibrator& calibrator,
                   const std::function<model::OverlapRatios()>& overlap_ratios, Log& log) {
  double best_follow = 0;
  double best_support = 0;
  const double found = find_setting(
      follow_search,
      [&](double follow) {
        calibrator.set_follow(follow);
        for (int32_t round = 0; round < rounds_per_trial; ++round) {
          calibrator.match_popularity(1, 1, 1);
        }
        const double support = overlap_ratios().pair_support;
        if (support > best_support) {
          best_follow = follow;
          best_support = support;
        }
        return portable_log(support);
      },
      log);
  // Once nearly every step follows a link, more only makes popularity harder to match.
  return best_support < 1 ? best_follow : found;
}

}  // namespace

double calibrate_walk(Collective& ranks, const Reference& reference,
                      const model::OverlapBaseline& baseline, const Model& model,
                      const std::function<CountedLinks()>& count_links, LinkModel& link_model,
                      Log& log) {
  WalkCalibrator calibrator(ranks, reference, model, link_model);
  const auto overlap_ratios = [&] { return baseline.compare(model, *calibrator.sampler()); };
  const auto settle = [&] {
    for (const double gain : last_gains) calibrator.match_popularity(last_round_scale, gain, gain);
  };
  // The background's own errors are no reason to change a link.
  for (int32_t round = 0; round < first_rounds; ++round) calibrator.match_popularity(1, 1, 0);

  // A link knows one item of a user, and their own vector knows them all. So where users have one,
  // links are kept only if they do better.
  std::optional<model::OverlapRatios> unaided;
  if (link_model.has_user_vectors != 0) {
    settle();
    unaided = overlap_ratios();
    if (unaided->pair_support >= enough_unaided_support) return 0;
  }
  factors::Embeddings& embeddings = link_model.background.embeddings;
  const std::vector<float> unaided_biases = embeddings.biases;
  LookupTable<uint32_t> unaided_counts = std::move(embeddings.item_counts);
  calibrator.take_links(count_links());
  const double follow = find_follow(calibrator, overlap_ratios, log);
  calibrator.set_follow(follow);
  settle();
  if (!unaided || overlap_ratios().error() < unaided->error()) return follow;
  embeddings.biases = unaided_biases;
  embeddings.item_counts = std::move(unaided_counts);
  link_model.links = Links::none(model.items(), NodeTables(ranks));
  link_model.stay_chance = 0;
  return 0;
}

}  // namespace ratesynth::methods::links
