#include "methods/links/background.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ratesynth/core/portable_math.hpp"

namespace ratesynth::methods::links {
namespace {

std::vector<float> mean_taste(const Model& model, const latent::Tastes& background,
                              int32_t cluster) {
  const auto degrees = model.degrees.keys_of(cluster);
  const double log_degree = portable_log(
      std::inner_product(degrees.begin(), degrees.end(), model.degrees.counts_of(cluster).begin(),
                         0.0, std::plus(), std::multiplies<double>()) /
      static_cast<double>(model.cluster_sizes[cluster]));
  const latent::TraitGaussians& traits = background.traits;
  std::vector<float> taste(background.embeddings.taste_factors());
  for (size_t factor = 0; factor < taste.size(); ++factor) {
    const size_t place = cluster * traits.dimensions + factor;
    taste[factor] = static_cast<float>(
        background.sharpness * (traits.intercepts[place] + traits.slopes[place] * log_degree));
  }
  return taste;
}

}  // namespace

sampling::AliasRows embeddings_by_cluster(const Model& model, const latent::Tastes& background) {
  // The likeliest embedding has a weight of e to this, and those below 1 are left out.
  constexpr float log_weight_range = 12;
  const latent::Embeddings& embeddings = background.embeddings;
  sampling::AliasRows rows(int64_t{model.clusters()} * embeddings.size());
  std::vector<float> scores(embeddings.size());
  std::vector<sampling::AliasRows::Weighted> row;
  for (int32_t cluster = 0; cluster < model.clusters(); ++cluster) {
    const std::vector<float> taste = mean_taste(model, background, cluster);
    for (int32_t embedding = 0; embedding < embeddings.size(); ++embedding) {
      scores[embedding] = std::inner_product(taste.begin(), taste.end(),
                                             &embeddings.vectors[embedding * taste.size()],
                                             embeddings.biases[embedding]);
    }
    const float highest = std::ranges::max(scores);
    row.clear();
    // The table keeps this order among equal weights, so the users depend on it.
    for (int32_t embedding = embeddings.size(); embedding-- > 0;) {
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
