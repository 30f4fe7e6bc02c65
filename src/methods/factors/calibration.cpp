#include <cmath>
#include <numeric>

#include "methods/factors/fit_steps.hpp"
#include "methods/factors/spectrum.hpp"
#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/core/random.hpp"
#include "ratesynth/methods/factor_model.hpp"
#include "ratesynth/model/trial_users.hpp"

namespace ratesynth::methods::factors {
namespace {

/// The share of the real users that trials are compared with.
double sampled_share(const Reference& reference) {
  const auto users = static_cast<double>(reference.total_users);
  return std::max(
      least_sampled_users / users,
      std::min(most_sampled_users / users,
               most_sampled_interactions / static_cast<double>(reference.total_interactions)));
}

class Calibrator {
 public:
  Calibrator(Collective& ranks, const Model& model, FactorModel& factor_model, UserBlock sample)
      : ranks_(ranks),
        model_(model),
        factor_model_(factor_model),
        real_counts_(
            embedding_sums(ranks, factor_model.embeddings, factor_model.embeddings.item_counts)),
        sampler_(sampler_of(factor_model, {},
                            random_key(model.seed, Purpose("latent trials"), 0)[0],
                            NodeTables(ranks, 0))),
        matched_(std::move(sample)),
        first_matched_(gather_offsets(ranks, matched_.rows.users())[ranks.rank()]),
        real_energy_(leading_energy(ranks, matched_.rows, model.seed)) {
    const model::SharedSample real(ranks, matched_.rows);
    sampled_users_ = real.rows.size();
    copies_ = std::clamp<int64_t>(compared_interactions / std::ssize(real.rows.entries), 1,
                                  most_sample_copies);
    stride_ = divide_up(real.overlaps(), 2 * most_overlaps);
    real_pairs_ = shared_pairs(real, stride_);
  }

  /// Collective. Moves each bias towards what would match the real count to a trial's.
  void match_popularity(BiasRound round) {
    Embeddings& embeddings = factor_model_.embeddings;
    const model::TrialUsers trial(model_, round.interactions);
    std::vector<int64_t> counts(embeddings.size());
    sampler_->retune();
    trial.draw(ranks_, *sampler_, ++rounds_, [&](const Interactions& rows) {
      for (const int32_t item : rows.items) ++counts[embeddings.of_item[item]];
    });
    ranks_.allreduce(counts, Reduction::sum);

    const auto users = static_cast<double>(trial.users());
    for (int32_t embedding = 0; embedding < embeddings.size(); ++embedding) {
      const auto odds = [&](double count) {
        return (count + 1) / (embedding < embeddings.head ? users - count + 1 : 1);
      };
      const double wanted =
          static_cast<double>(real_counts_[embedding]) * users / static_cast<double>(model_.users);
      const double change =
          round.gain * portable_log(odds(wanted) / odds(static_cast<double>(counts[embedding])));
      embeddings.biases[embedding] = std::clamp(
          embeddings.biases[embedding] + static_cast<float>(change), -bias_limit, bias_limit);
    }
  }

  /// Collective. Above zero if synthetic users have more in common than real ones, once popularity
  /// matches at this sharpness.
  double excess_similarity(double sharpness) {
    factor_model_.sharpness = sharpness;
    for (const BiasRound round : rough_bias_rounds) match_popularity(round);

    // The same users' degrees, and the same random numbers at every sharpness, keep noise out of
    // the search.
    sampler_->retune();
    double energy = 0;
    double pairs = 0;
    for (int64_t copy = 0; copy < copies_; ++copy) {
      matched_.first_user = (int64_t{1} << 40) + copy * sampled_users_ + first_matched_;
      model::draw_block(*sampler_, matched_);
      matched_.rows.values.clear();
      energy += leading_energy(ranks_, matched_.rows, model_.seed) / static_cast<double>(copies_);
      if (copy == 0) pairs = shared_pairs({ranks_, matched_.rows}, stride_);
    }
    const double excess_pairs = portable_log((pairs + 1) / (real_pairs_ + 1));
    return portable_log(energy / real_energy_) +
           shared_pairs_weight * excess_pairs * excess_pairs * excess_pairs;
  }

 private:
  Collective& ranks_;
  const Model& model_;
  FactorModel& factor_model_;
  std::vector<int64_t> real_counts_;
  std::unique_ptr<Sampler> sampler_;
  /// This rank's sampled users. They give way to synthetic ones with their clusters and degrees.
  UserBlock matched_;
  int64_t first_matched_;
  double real_energy_;
  int64_t sampled_users_ = 0;
  int64_t copies_ = 1;
  int64_t stride_ = 1;
  double real_pairs_ = 0;
  int32_t rounds_ = 0;
};

}  // namespace

double energy_ratio(Collective& ranks, const Reference& reference, const Model& model,
                    model::ItemSampler& sampler) {
  Interactions real = model::sample_users(reference, sampled_share(reference), model.seed).rows;
  Interactions drawn;
  drawn.item_count = real.item_count;
  model::TrialUsers::exactly(model, reduce(ranks, real.users()))
      .draw(ranks, sampler, 0, [&](const Interactions& rows) {
        for (int64_t user = 0; user < rows.users(); ++user) drawn.add_row(rows.row(user));
      });
  const double energy = leading_energy(ranks, std::move(drawn), model.seed);
  return energy / leading_energy(ranks, std::move(real), model.seed);
}

void calibrate_choices(Collective& ranks, const Reference& reference,
                       const model::FitOptions& options, const model::Fit& so_far,
                       FactorModel& factor_model, Log& log) {
  log.phase("calibrate");
  const auto results = [&](Fields& add) {
    add("sharpness", factor_model.sharpness);
    add("biases", factor_model.embeddings.biases);
  };
  options.resumable("calibrate vectors", results, [&] {
    Calibrator calibrator(
        ranks, so_far.model, factor_model,
        model::sample_users(reference, sampled_share(reference), options.seed, so_far.cluster_of));
    const double sharpness = find_setting(
        sharpness_search, [&](double tried) { return calibrator.excess_similarity(tried); }, log);
    factor_model.sharpness = std::max(
        least_sharpness, sharpness_shrinkage(factor_model.embeddings.factor_count()) * sharpness);
    for (const BiasRound round : fine_bias_rounds) calibrator.match_popularity(round);
  });
}

}  // namespace ratesynth::methods::factors
