#include <cmath>

#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/recommend/local_global.hpp"

namespace ratesynth::recommend {

LocalSimilarity::LocalSimilarity(const Interactions& training)
    : raters_(transposed(training)), laws_(training.item_count) {
  // Below this the logarithm is negative and would turn agreement into disagreement; it also
  // covers an item whose ratings are all equal.
  constexpr double least_scale = 0.5;
  surprisals_.reserve(raters_.size());
  for (int32_t item = 0; item < training.item_count; ++item) {
    const auto ratings = raters_.row_values(item);
    if (ratings.empty()) continue;
    const double mean = mean_of(ratings);
    double deviations = 0;
    for (const float rating : ratings) deviations += std::abs(rating - mean);
    const double scale = std::max(least_scale, deviations / static_cast<double>(ratings.size()));
    laws_[item] = {mean, scale, portable_log(2 * scale)};
    for (const float rating : ratings) surprisals_.push_back(surprisal(item, rating));
  }
}

double LocalSimilarity::surprisal(int32_t item, float rating) const {
  const Laplace& law = laws_[item];
  const double deviation = rating - law.mean;
  if (deviation == 0) return 0;
  return std::copysign(law.log_of_twice_scale + std::abs(deviation) / law.scale, deviation);
}

std::vector<double> LocalSimilarity::to(std::span<const int32_t> items,
                                        std::span<const float> ratings) const {
  constexpr double gamma = 30;
  struct Sums {
    double products = 0;
    double own_squares = 0;
    double other_squares = 0;
    double items = 0;
  };
  std::vector<Sums> sums(raters_.item_count);
  for (size_t place = 0; place < items.size(); ++place) {
    const int32_t item = items[place];
    if (raters_.degree(item) == 0) continue;
    const double own = surprisal(item, ratings[place]);
    for (int64_t entry = raters_.offsets[item]; entry < raters_.offsets[item + 1]; ++entry) {
      Sums& sum = sums[raters_.items[entry]];
      sum.products += own * surprisals_[entry];
      sum.own_squares += own * own;
      sum.other_squares += surprisals_[entry] * surprisals_[entry];
      ++sum.items;
    }
  }
  std::vector<double> similarities(sums.size());
  std::transform(sums.begin(), sums.end(), similarities.begin(), [&](const Sums& sum) {
    const double norms = std::sqrt(sum.own_squares * sum.other_squares);
    return norms == 0 ? 0 : sum.products / norms * std::min(sum.items, gamma) / gamma;
  });
  return similarities;
}

// A maximum spanning tree holds a best path for every pair. Prim's algorithm puts parents first.
GlobalSimilarity global_similarity(const std::vector<std::vector<double>>& among_training) {
  struct Edge {
    size_t parent;
    size_t child;
    double similarity;
  };
  std::vector<Edge> tree;
  std::vector<Edge> frontier;
  for (size_t user = 1; user < among_training.size(); ++user)
    frontier.push_back({0, user, among_training[0][user]});
  while (!frontier.empty()) {
    const auto strongest = std::ranges::max_element(frontier, {}, &Edge::similarity);
    const size_t joined = tree.emplace_back(*strongest).child;
    frontier.erase(strongest);
    for (Edge& edge : frontier) {
      const double similarity = among_training[joined][edge.child];
      if (similarity > edge.similarity) edge = {joined, edge.child, similarity};
    }
  }
  // A path in the tree climbs and then descends, so one pass each way finds them all.
  return [tree](std::vector<double> local) {
    for (double& similarity : local) similarity = std::max(similarity, 0.0);
    const auto extend = [&](size_t from, size_t onto, double similarity) {
      local[onto] = std::max(local[onto], std::min(local[from], similarity));
    };
    std::for_each(tree.rbegin(), tree.rend(),
                  [&](const Edge& edge) { extend(edge.child, edge.parent, edge.similarity); });
    for (const Edge& edge : tree) extend(edge.parent, edge.child, edge.similarity);
    return local;
  };
}

}  // namespace ratesynth::recommend
