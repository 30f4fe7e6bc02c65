#include "private_fit/estimate/choices.hpp"

#include <map>
#include <numeric>

#include "private_fit/constants.hpp"
#include "private_fit/estimate/counts.hpp"
#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/model/trial_users.hpp"

namespace ratesynth::private_fit {
namespace {

/// The most popular items get an embedding each. The other probed ones are grouped by their users'
/// vectors, and the rest by their popularity. Vectors and biases are zero.
methods::factors::Embeddings group_items(const Statistics& noisy, int32_t factors,
                                         const model::Model& model) {
  const LookupTable<double>& popularity = noisy.popularity;
  const double total = std::accumulate(popularity.begin(), popularity.end(), 0.0);
  methods::factors::Embeddings embeddings;
  embeddings.of_item.assign(popularity.size(), -1);
  const double least = total * least_head_share;
  for (const int32_t item : most_popular(popularity, least, 1, most_head_items)) {
    embeddings.of_item[item] = static_cast<int32_t>(embeddings.head++);
  }
  auto size = static_cast<int32_t>(embeddings.head);

  std::vector<int32_t> grouped;
  std::vector<float> means;
  for (int32_t row = 0; noisy.subspace && factors > 0 && row < noisy.subspace->rows(); ++row) {
    const Subspace& subspace = *noisy.subspace;
    if (embeddings.of_item[subspace.probed_items()[row]] >= 0) continue;
    grouped.push_back(subspace.probed_items()[row]);
    for (int32_t factor = 0; factor < factors; ++factor) {
      means.push_back(
          static_cast<float>(subspace.signal()(row, factor) * subspace.reliability()(row, factor) /
                             subspace.mass()[row]));
    }
  }
  if (!grouped.empty()) {
    SingleRank alone;
    Log silent;
    const auto groups = std::min(most_item_groups, divide_up(std::ssize(grouped), 4));
    const cluster::Clustering clustering = cluster::cluster_vectors(
        alone, means, factors,
        {.clusters = static_cast<int32_t>(groups), .max_iterations = 15, .seed = model.seed},
        silent);
    for (size_t place = 0; place < grouped.size(); ++place) {
      embeddings.of_item[grouped[place]] = size + clustering.cluster_of[place];
    }
    size += static_cast<int32_t>(clustering.sizes.size());
  }

  std::map<int, int32_t> group_of_octave;
  for (size_t item = 0; item < popularity.size(); ++item) {
    const double users =
        std::min(popularity[item] * static_cast<double>(model.interactions) / total,
                 static_cast<double>(model.users));
    embeddings.item_counts.push_back(static_cast<uint32_t>(std::max(1.0, std::round(users))));
    if (embeddings.of_item[item] >= 0) continue;
    // A count is at least 1, so items that are rarer than that must not share a group with others.
    const int octave = std::clamp(std::ilogb(users), 1 - plain_item_groups, 0);
    const auto [group, is_new] = group_of_octave.try_emplace(octave, size);
    if (is_new) ++size;
    embeddings.of_item[item] = group->second;
  }
  embeddings.biases.resize(size);
  embeddings.vectors.resize(size * usual_factors);
  return embeddings;
}

/// Moves the biases and vectors, trial by trial, towards the measurements.
class Matcher {
 public:
  Matcher(const Statistics& noisy, const model::Model& model, methods::factors::FactorModel& fitted)
      : model_(model),
        fitted_(fitted),
        embeddings_(fitted.embeddings),
        wanted_popularity_(Eigen::VectorXd::Zero(embeddings_.size())) {
    for (size_t item = 0; item < noisy.popularity.size(); ++item) {
      wanted_popularity_[embeddings_.of_item[item]] += noisy.popularity[item];
    }
    for (int32_t embedding = 0; embedding < embeddings_.size(); ++embedding) {
      move_bias(embedding, portable_log(wanted_popularity_[embedding] / wanted_popularity_.sum()));
    }
  }

  /// Returns the share of the items' vectors that was measured well enough to keep.
  double match_vectors(const Subspace& subspace) {
    const int32_t factors = subspace.clear_factors();
    // In these units a user's place has about the variance of their vector.
    const double unit = std::sqrt(subspace.factors());
    const Eigen::VectorXd mass = by_embedding(subspace, subspace.mass());
    const RowMatrix trust = means_of(
        by_embedding(subspace, subspace.mass().asDiagonal() * subspace.reliability()), mass);
    const RowMatrix wanted =
        unit *
        means_of(by_embedding(subspace, subspace.signal().cwiseProduct(subspace.reliability())),
                 mass);
    move_vectors(0.8 * wanted.leftCols(factors));

    for (const double gain : vector_gains) {
      RowMatrix sums = RowMatrix::Zero(subspace.rows(), subspace.factors());
      Eigen::VectorXd trial_mass = Eigen::VectorXd::Zero(subspace.rows());
      Contribution part;
      const double copies = match_popularity(1, [&](std::span<const int32_t> items) {
        part.clear();
        subspace.weigh(items, part);
        const Eigen::RowVectorXd place = subspace.mean_place(part);
        for (size_t entry = 0; entry < part.rows.size(); ++entry) {
          sums.row(part.rows[entry]) += part.weights[entry] * place;
          trial_mass[part.rows[entry]] += part.weights[entry];
        }
      });
      // The subspace could only guess the total mass, which the trial shows.
      const double mass_ratio = std::max(trial_mass.sum() / copies / mass.sum(), 0.1);
      const Eigen::VectorXd seen = by_embedding(subspace, trial_mass);
      const RowMatrix found = unit * means_of(by_embedding(subspace, centred(sums, trial_mass)),
                                              seen.cwiseMax(mass * copies * mass_ratio / 2));
      const RowMatrix pull = prior_pull * (1 - trust.array()) *
                             vectors().leftCols(subspace.factors()).cast<double>().array();
      const RowMatrix error = wanted / mass_ratio - trust.cwiseProduct(found) - pull;
      move_vectors(gain * error.leftCols(factors));
    }
    return mass.dot(trust.leftCols(factors).rowwise().sum()) / mass.sum() / usual_factors;
  }

  /// Draws trial users, whom `visit` sees too. Returns their number over that of the model's users.
  double match_popularity(double gain,
                          const std::function<void(std::span<const int32_t>)>& visit = {}) {
    const model::TrialUsers trial(model_, matching_interactions);
    const auto sampler = methods::factors::sampler_of(
        fitted_, {}, random_key(model_.seed, Purpose("private trials"), 0)[0]);
    Eigen::VectorXd found = Eigen::VectorXd::Zero(embeddings_.size());
    // What an item would have if every user had it.
    double most = 0;
    trial.draw(SingleRank(), *sampler, ++trials_, [&](const Interactions& rows) {
      for (int64_t user = 0; user < rows.users(); ++user) {
        const double weight = 1 / std::sqrt(rows.degree(user));
        for (const int32_t item : rows.row(user)) found[embeddings_.of_item[item]] += weight;
        most += weight;
        if (visit) visit(rows.row(user));
      }
    });
    const double one_user = most / static_cast<double>(trial.users());
    const double copies = found.sum() / wanted_popularity_.sum();
    for (int32_t embedding = 0; embedding < embeddings_.size(); ++embedding) {
      const auto odds = [&](double sum) {
        const double rest = embedding < embeddings_.head ? std::max(most - sum, most / 200) : 1;
        return (sum + one_user) / rest;
      };
      move_bias(embedding, gain * portable_log(odds(copies * wanted_popularity_[embedding]) /
                                               odds(found[embedding])));
    }
    return copies;
  }

  void sharpen(double sharpness) {
    for (int32_t embedding = 0; embedding < embeddings_.size(); ++embedding) {
      move_bias(embedding, -(sharpness * sharpness - 1) * spread_of(embedding));
    }
    fitted_.sharpness = sharpness;
  }

 private:
  using Vectors = Eigen::Matrix<float, Eigen::Dynamic, usual_factors, Eigen::RowMajor>;

  Eigen::Map<Vectors> vectors() {
    return {embeddings_.vectors.data(), embeddings_.size(), usual_factors};
  }

  /// About how much the variety of users adds to an embedding's log popularity.
  double spread_of(int32_t embedding) {
    const double half_variance = vectors().row(embedding).squaredNorm() / 2;
    // Items compete, so long vectors gain less than a log-normal mean would.
    return half_variance / std::sqrt(1 + half_variance / 2);
  }

  void move_bias(int32_t embedding, double change) {
    float& bias = embeddings_.biases[embedding];
    bias = std::clamp(bias + static_cast<float>(change), -methods::factors::bias_limit,
                      methods::factors::bias_limit);
  }

  /// Keeps popularity about as it is.
  void move_vectors(const RowMatrix& changes) {
    for (int32_t embedding = 0; embedding < embeddings_.size(); ++embedding) {
      const double before = spread_of(embedding);
      vectors().row(embedding).head(changes.cols()) +=
          changes.row(embedding).cwiseMax(-2).cwiseMin(2).cast<float>();
      move_bias(embedding, before - spread_of(embedding));
    }
  }

  RowMatrix by_embedding(const Subspace& subspace, const RowMatrix& rows) const {
    RowMatrix sums = RowMatrix::Zero(embeddings_.size(), rows.cols());
    for (int32_t row = 0; row < subspace.rows(); ++row) {
      sums.row(embeddings_.of_item[subspace.probed_items()[row]]) += rows.row(row);
    }
    return sums;
  }

  static RowMatrix means_of(const RowMatrix& sums, const Eigen::VectorXd& mass) {
    return mass.cwiseMax(1e-12).cwiseInverse().asDiagonal() * sums;
  }

  const model::Model& model_;
  methods::factors::FactorModel& fitted_;
  methods::factors::Embeddings& embeddings_;
  Eigen::VectorXd wanted_popularity_;
  int32_t trials_ = 0;
};

}  // namespace

methods::factors::FactorModel match_choices(const Statistics& noisy, const model::Model& model) {
  const int32_t factors = noisy.subspace ? noisy.subspace->clear_factors() : 0;
  methods::factors::FactorModel fitted;
  fitted.embeddings = group_items(noisy, factors, model);
  methods::factors::TraitGaussians& traits = fitted.traits;
  traits.dimensions = usual_factors + (model.has_ratings() ? methods::factors::rating_traits : 0);
  traits.intercepts.resize(traits.dimensions);
  traits.slopes.resize(traits.dimensions);
  traits.roots.resize(traits.dimensions * traits.dimensions);
  for (int32_t factor = 0; factor < factors; ++factor) {
    traits.slopes[factor] = static_cast<float>(noisy.degree_slopes[factor]);
    traits.intercepts[factor] = static_cast<float>(-noisy.mean_log_degree * traits.slopes[factor]);
    traits.roots[factor * (traits.dimensions + 1)] = 1;
  }

  Matcher matcher(noisy, model, fitted);
  if (noisy.subspace && factors > 0) {
    const double kept = matcher.match_vectors(*noisy.subspace);
    matcher.sharpen(plain_sharpness + sharpness_for_shrinkage * (1 - kept) * (1 - kept));
  }
  for (const double gain : popularity_gains) matcher.match_popularity(gain);
  return fitted;
}

}  // namespace ratesynth::private_fit
