#include <algorithm>
#include <cmath>
#include <numeric>

#include "methods/links/fit_steps.hpp"
#include "ratesynth/core/fixed_point.hpp"
#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/model/overlap.hpp"
#include "ratesynth/model/trial_users.hpp"

namespace ratesynth::methods::links {
namespace {

using Popularity = FixedPoint<20>;

// Short users have more of the popular items than long ones, and a walk treats both alike. This
// weight is halfway between matching an item's count and matching its share of the average user.
void add_popularity(const Interactions& rows, std::span<int64_t> popularity) {
  for (int64_t user = 0; user < rows.users(); ++user) {
    const int64_t weight = Popularity::encode(1 / std::sqrt(rows.degree(user)));
    for (const int32_t item : rows.row(user)) popularity[item] += weight;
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
  /// Collective.
  WalkCalibrator(Collective& ranks, const Reference& reference, const CountedLinks& counted,
                 const Model& model, LinkModel& link_model)
      : ranks_(ranks),
        counted_(counted),
        model_(model),
        link_model_(link_model),
        item_counts_(link_model.background.embeddings.item_counts),
        real_popularity_(model.items()),
        boosts_(model.items(), 1) {
    add_popularity(reference.rows, real_popularity_);
    ranks.allreduce(real_popularity_, Reduction::sum);
    link_model.links.offsets.assign(counted.offsets.begin(), counted.offsets.end());
    link_model.links.targets.resize(counted.links.size());
    link_model.links.strengths.resize(counted.links.size());
    link_model.links.follow_chances.resize(model.items());
    apply_boosts();
  }

  void set_follow(double follow) {
    for (int32_t item = 0; item < model_.items(); ++item) {
      link_model_.links.follow_chances[item] =
          whole_chance(std::min(most_follow_chance, follow * counted_.linked_shares[item]));
    }
    link_model_.stay_chance = whole_chance(std::min(most_stay_chance, follow * stay_per_follow));
  }

  std::unique_ptr<model::ItemSampler> sampler() const {
    return sampler_of(model_, link_model_, {},
                      random_key(model_.seed, Purpose("links trials"), 0)[0]);
  }

  /// Collective. Draws a trial, and moves the background's biases by `bias_gain` times their error
  /// and the items' boosts by `boost_gain` times theirs.
  void match_popularity(int64_t scale, double bias_gain, double boost_gain) {
    const model::TrialUsers trial(
        model_,
        scale * std::clamp(model_.interactions, least_round_interactions, most_round_interactions));
    std::vector<int64_t> popularity(model_.items());
    int64_t drawn = 0;
    trial.draw(ranks_, *sampler(), next_round_++, [&](const Interactions& rows) {
      add_popularity(rows, popularity);
      drawn += rows.size();
    });
    ranks_.allreduce(popularity, Reduction::sum);

    // Both in units of one of the trial's interactions.
    const auto interactions = static_cast<double>(reduce(ranks_, drawn));
    const double seen_unit =
        interactions / std::accumulate(popularity.begin(), popularity.end(), 0.0);
    const double real_unit =
        interactions / std::accumulate(real_popularity_.begin(), real_popularity_.end(), 0.0);
    factors::Embeddings& embeddings = link_model_.background.embeddings;
    std::vector<std::pair<double, double>> totals(embeddings.size());
    for (int32_t item = 0; item < model_.items(); ++item) {
      const double wanted = static_cast<double>(real_popularity_[item]) * real_unit;
      const double seen = static_cast<double>(popularity[item]) * seen_unit;
      const auto factor = static_cast<float>(portable_exp(boost_gain * correction(wanted, seen)));
      boosts_[item] = std::clamp(boosts_[item] * factor, 1 / most_boost, most_boost);
      totals[embeddings.of_item[item]].first += wanted;
      totals[embeddings.of_item[item]].second += seen;
    }
    for (int32_t embedding = 0; embedding < embeddings.size(); ++embedding) {
      const auto [wanted, seen] = totals[embedding];
      float& bias = embeddings.biases[embedding];
      bias = std::clamp(bias + static_cast<float>(bias_gain * correction(wanted, seen)),
                        -factors::bias_limit, factors::bias_limit);
    }
    apply_boosts();
  }

 private:
  /// A boost weighs its item among each source's links, and within its group.
  void apply_boosts() {
    Links& links = link_model_.links;
    std::vector<CountedLinks::Link> row;
    for (int32_t item = 0; item < model_.items(); ++item) {
      link_model_.background.embeddings.item_counts[item] = static_cast<uint32_t>(
          std::min<double>(int32_limit, item_counts_[item] * boosts_[item] * most_boost + 0.5));
      row.clear();
      for (const auto [target, weight] : counted_.of(item)) {
        row.push_back({target, weight * boosts_[target]});
      }
      std::ranges::stable_sort(row, std::greater(), &CountedLinks::Link::weight);
      int64_t place = links.offsets[item];
      for (const auto [target, weight] : row) {
        links.targets[place] = target;
        links.strengths[place++] =
            static_cast<uint8_t>(1.5F + 254 * std::sqrt(weight / row.front().weight));
      }
    }
  }

  Collective& ranks_;
  const CountedLinks& counted_;
  const Model& model_;
  LinkModel& link_model_;
  LookupTable<uint32_t> item_counts_;
  std::vector<int64_t> real_popularity_;
  std::vector<float> boosts_;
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

double calibrate_walk(Collective& ranks, const Reference& reference, const CountedLinks& counted,
                      const Model& model, LinkModel& link_model, Log& log) {
  WalkCalibrator calibrator(ranks, reference, counted, model, link_model);
  const model::OverlapBaseline baseline(ranks, reference, model.seed);
  const auto overlap_ratios = [&] { return baseline.compare(model, *calibrator.sampler()); };
  const auto settle = [&] {
    for (const double gain : last_gains) calibrator.match_popularity(last_round_scale, gain, gain);
  };
  // The background's own errors are no reason to change a link.
  for (int32_t round = 0; round < first_rounds; ++round) calibrator.match_popularity(1, 1, 0);

  // A link knows one item of a user, and their own vector knows them all. So where users have one,
  // links are kept only if they do better.
  std::optional<std::pair<LinkModel, model::OverlapRatios>> unaided;
  if (link_model.has_user_vectors != 0) {
    settle();
    unaided.emplace(link_model, overlap_ratios());
    unaided->first.links = Links::none(model.items());
  }
  if (!unaided || unaided->second.pair_support < enough_unaided_support) {
    const double follow = find_follow(calibrator, overlap_ratios, log);
    calibrator.set_follow(follow);
    settle();
    if (!unaided || overlap_ratios().error() < unaided->second.error()) return follow;
  }
  link_model = std::move(unaided->first);
  return 0;
}

}  // namespace ratesynth::methods::links
