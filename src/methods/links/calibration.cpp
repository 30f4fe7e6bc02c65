#include <algorithm>
#include <cmath>
#include <numeric>

#include "methods/factors/fit_steps.hpp"
#include "methods/links/fit_steps.hpp"
#include "ratesynth/core/fixed_point.hpp"
#include "ratesynth/core/node_rows.hpp"
#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/model/recall.hpp"
#include "ratesynth/model/trial_users.hpp"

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

std::unique_ptr<model::ItemSampler> trial_sampler(const Model& model, const LinkModel& link_model,
                                                  const NodeTables& node) {
  return sampler_of(model, link_model, {}, random_key(model.seed, Purpose("links trials"), 0)[0],
                    node);
}

class WalkCalibrator {
 public:
  /// Collective, as all its calls are. The model has no links yet.
  WalkCalibrator(Collective& ranks, const Reference& reference, const Model& model,
                 LinkModel& link_model)
      : ranks_(ranks),
        node_(ranks, 0),
        model_(model),
        link_model_(link_model),
        boosts_(node_.tabulate(model.items(), [](int64_t) { return 1.0F; })) {
    NodeSums sums(ranks, model.items());
    add_popularity(reference.rows, sums);
    real_popularity_ = sums.finish();
    apply_boosts();
  }

  void take_links(CountedLinks counted) {
    counted_ = std::move(counted);
    Links& links = link_model_.links;
    links.offsets = std::move(counted_.offsets);
    links.targets = std::move(counted_.targets);
    link_model_.run_share = run_share;
    links.strengths = node_.zeros<uint8_t>(links.offsets.back());
    apply_boosts();
  }

  void set_follow(double follow) {
    link_model_.links.follow_chances = node_.tabulate(model_.items(), [&](int64_t item) {
      return whole_chance(std::min(most_follow_chance, follow * counted_.linked_shares[item]));
    });
    link_model_.stay_chance = whole_chance(std::min(most_stay_chance, follow * stay_per_follow));
  }

  /// Draws a trial, and moves the background's biases by `bias_gain` times their error
  /// and the items' boosts by `boost_gain` times theirs.
  void match_popularity(int64_t scale, double bias_gain, double boost_gain) {
    const model::TrialUsers trial(
        model_,
        scale * std::clamp(model_.interactions, least_round_interactions, most_round_interactions));
    NodeSums sums(ranks_, model_.items());
    int64_t drawn = 0;
    trial.draw(ranks_, *trial_sampler(model_, link_model_, node_), next_round_++,
               [&](const Interactions& rows) {
                 add_popularity(rows, sums);
                 drawn += rows.size();
               });
    const LookupTable<int64_t> popularity = sums.finish();

    // Both in units of one of the trial's interactions.
    const auto interactions = static_cast<double>(reduce(ranks_, drawn));
    factors::Embeddings& embeddings = link_model_.background.embeddings;
    const std::vector<int64_t> real_totals = embedding_sums(ranks_, embeddings, real_popularity_);
    const std::vector<int64_t> seen_totals = embedding_sums(ranks_, embeddings, popularity);
    const auto total_of = [](std::span<const int64_t> parts) {
      return static_cast<double>(std::accumulate(parts.begin(), parts.end(), int64_t{0}));
    };
    const double seen_unit = interactions / total_of(seen_totals);
    const double real_unit = interactions / total_of(real_totals);
    const auto correction_of = [&](int64_t real, int64_t seen) {
      return correction(static_cast<double>(real) * real_unit,
                        static_cast<double>(seen) * seen_unit);
    };
    node_.split(model_.items(), [&](int64_t item) {
      const auto factor = static_cast<float>(
          portable_exp(boost_gain * correction_of(real_popularity_[item], popularity[item])));
      boosts_[item] = std::clamp(boosts_[item] * factor, 1 / most_boost, most_boost);
    });
    for (int32_t embedding = 0; embedding < embeddings.size(); ++embedding) {
      const double error = correction_of(real_totals[embedding], seen_totals[embedding]);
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
    std::array<float, model::most_links> weights;
    for (int32_t place = 0; place < count; ++place)
      weights[place] = counted_.weights[first + place] * boosts_[links.targets[first + place]];
    // As integers, which are in the same order, the compiler finds it with vectors.
    int32_t heaviest = 0;
    for (int32_t place = 0; place < count; ++place)
      heaviest = std::max(heaviest, std::bit_cast<int32_t>(weights[place]));
    const float scale = 254 * 254 / std::bit_cast<float>(heaviest);
    uint8_t* const strengths = &links.strengths[first];
    for (int32_t place = 0; place < count; ++place)
      strengths[place] = static_cast<uint8_t>(1.5F + std::sqrt(weights[place] * scale));
  }

  Collective& ranks_;
  NodeTables node_;
  const Model& model_;
  LinkModel& link_model_;
  /// Its offsets and targets have moved to the model.
  CountedLinks counted_;
  LookupTable<int64_t> real_popularity_;
  LookupTable<float> boosts_;
  /// Past the users that the baseline draws.
  int32_t next_round_ = 16;
};

/// Collective. The setting at which trial users have the real recall, or else the nearest.
double find_follow(WalkCalibrator& calibrator, const std::function<model::Recalls()>& compare,
                   double start, Log& log) {
  Search search = follow_search;
  search.start = start;
  double best_follow = 0;
  double best_recall = 0;
  const double found = find_setting(
      search,
      [&](double follow) {
        calibrator.set_follow(follow);
        for (int32_t round = 0; round < rounds_per_trial; ++round) {
          calibrator.match_popularity(1, 1, 1);
        }
        const double recall = compare().mean() / wanted_recall;
        if (recall > best_recall) {
          best_follow = follow;
          best_recall = recall;
        }
        return portable_log(recall);
      },
      log);
  // Once nearly every step follows a link, more only makes popularity harder to match.
  return best_recall < 1 ? best_follow : found;
}

}  // namespace

double calibrate_walk(Collective& ranks, const Reference& reference, const Model& model,
                      const std::function<CountedLinks()>& count_links, LinkModel& link_model,
                      Log& log) {
  const NodeTables node(ranks, 0);
  link_model.links = Links::none(model.items(), node);
  const model::RecallBaseline baseline(ranks, reference, model.seed);
  const auto compare = [&] {
    return baseline.compare(model, *trial_sampler(model, link_model, node));
  };
  // A link knows one item of a user, and their own vector knows them all. So where users have one,
  // links are kept only if they do better.
  std::optional<model::Recalls> unaided;
  if (link_model.has_user_vectors != 0) {
    unaided = compare();
    if (unaided->mean() >= enough_unaided_recall) return 0;
  }
  factors::Embeddings& embeddings = link_model.background.embeddings;
  const std::vector<float> unaided_biases = embeddings.biases;

  CountedLinks counted = count_links();
  WalkCalibrator calibrator(ranks, reference, model, link_model);
  // The background's own errors are no reason to change a link.
  for (int32_t round = 0; round < first_rounds; ++round) calibrator.match_popularity(1, 1, 0);
  calibrator.take_links(std::move(counted));
  double follow = find_follow(calibrator, compare, follow_search.start, log);
  // Links find a user's field by themselves, so a background that was fitted alone may overdo it.
  const double energy = unaided ? 1
                                : factors::energy_ratio(ranks, reference, model,
                                                        *trial_sampler(model, link_model, node));
  if (energy > most_energy) {
    link_model.background.sharpness = std::max(
        factors::least_sharpness,
        link_model.background.sharpness * portable_exp(-softening_power * portable_log(energy)));
    for (int32_t round = 0; round < first_rounds; ++round) calibrator.match_popularity(1, 1, 0);
    follow = find_follow(calibrator, compare, follow, log);
  }
  calibrator.set_follow(follow);
  for (const double gain : last_gains) calibrator.match_popularity(last_round_scale, gain, gain);
  if (!unaided || compare().error() + tie_margin < unaided->error()) return follow;
  embeddings.biases = unaided_biases;
  embeddings.item_counts = shared_copy(link_model.real_counts);
  link_model.links = Links::none(model.items(), node);
  link_model.stay_chance = 0;
  link_model.run_share = 0;
  return 0;
}

}  // namespace ratesynth::methods::links
