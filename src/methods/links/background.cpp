#include "methods/links/background.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ratesynth/core/portable_math.hpp"

namespace ratesynth::methods::links {
namespace {

std::vector<float> mean_vector(const Model& model, const factors::FactorModel& background,
                               int32_t cluster) {
  const auto degrees = model.degrees.keys_of(cluster);
  const double log_degree = portable_log(
      std::inner_product(degrees.begin(), degrees.end(), model.degrees.counts_of(cluster).begin(),
                         0.0, std::plus(), std::multiplies<double>()) /
      static_cast<double>(model.cluster_sizes[cluster]));
  const factors::TraitGaussians& traits = background.traits;
  std::vector<float> user_vector(background.embeddings.factor_count());
  for (size_t factor = 0; factor < user_vector.size(); ++factor) {
    const size_t place = cluster * traits.dimensions + factor;
    user_vector[factor] = static_cast<float>(
        background.sharpness * (traits.intercepts[place] + traits.slopes[place] * log_degree));
  }
  return user_vector;
}

}  // namespace

sampling::AliasRows embeddings_by_cluster(const Model& model,
                                          const factors::FactorModel& background) {
  // The likeliest embedding has a weight of e to this, and those below 1 are left out.
  constexpr float log_weight_range = 12;
  const factors::Embeddings& embeddings = background.embeddings;
  sampling::AliasRows rows(int64_t{model.clusters()} * embeddings.size());
  std::vector<float> scores(embeddings.size());
  std::vector<sampling::AliasRows::Weighted> row;
  for (int32_t cluster = 0; cluster < model.clusters(); ++cluster) {
    const std::vector<float> user_vector = mean_vector(model, background, cluster);
    for (int32_t embedding = 0; embedding < embeddings.size(); ++embedding) {
      scores[embedding] = std::inner_product(user_vector.begin(), user_vector.end(),
                                             &embeddings.vectors[embedding * user_vector.size()],
                                             embeddings.biases[embedding]);
    }
    const float highest = std::ranges::max(scores);
    row.clear();
    for (int32_t embedding = 0; embedding < embeddings.size(); ++embedding) {
      const float log_weight = scores[embedding] - highest + log_weight_range;
      if (log_weight < 0) continue;
      const double weight = portable_exp(std::fmin(log_weight, log_weight_range));
      row.push_back({embedding, static_cast<uint32_t>(std::llround(weight))});
    }
    rows.add_row(row);
  }
  return rows;
}

}  // namespace ratesynth::methods::links
