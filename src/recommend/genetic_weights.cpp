#include <cmath>
#include <numeric>

#include "ratesynth/recommend/local_global.hpp"

namespace ratesynth::recommend {
namespace {

constexpr int population_size = 20;
constexpr int generations = 40;
constexpr double crossover_rate = 0.9;
/// For each weight of a child.
constexpr double mutation_rate = 0.1;

struct Chromosome {
  BySparsity weights;
  double error;
};

Chromosome assess(BySparsity weights, std::span<const Judged> examples) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= total;
  double error = 0;
  for (const auto& [evidence, rating] : examples) {
    error += std::abs(evidence.blend(evidence.unified(weights)) - rating);
  }
  return {weights, error};
}

const Chromosome& fittest(const std::vector<Chromosome>& population) {
  return *std::ranges::min_element(population, {}, &Chromosome::error);
}

const BySparsity& tournament(const std::vector<Chromosome>& population, RandomStream& random) {
  const Chromosome& first = population[random.below(population_size)];
  const Chromosome& second = population[random.below(population_size)];
  return (second.error < first.error ? second : first).weights;
}

/// Uniform from -1/2 to 1 and cut off at almost 0. Crossover only averages, so without these cuts
/// no measure could ever be switched off.
double mutated_weight(RandomStream& random) { return std::max(1e-9, 1.5 * random.uniform() - 0.5); }

/// Arithmetic crossover, then uniform mutation.
BySparsity breed(const std::vector<Chromosome>& population, RandomStream& random) {
  BySparsity child = tournament(population, random);
  const BySparsity& mate = tournament(population, random);
  const double mate_share = random.uniform() < crossover_rate ? random.uniform() : 0;
  for (size_t gene = 0; gene < child.size(); ++gene) {
    child[gene] += mate_share * (mate[gene] - child[gene]);
    if (random.uniform() < mutation_rate) child[gene] = mutated_weight(random);
  }
  return child;
}

}  // namespace

double Evidence::unified(const BySparsity& weights) const {
  return std::inner_product(weights.begin(), weights.end(), sparsity.begin(), 0.0);
}

BySparsity evolve_weights(std::span<const Judged> examples, RandomStream& random) {
  // Equal weights come first, so they stand when the examples prefer nothing.
  std::vector<Chromosome> population{assess({1, 1, 1, 1, 1}, examples)};
  while (population.size() < population_size) {
    BySparsity weights;
    for (double& weight : weights) weight = random.exponential();
    population.push_back(assess(weights, examples));
  }
  std::vector<Chromosome> children;
  for (int generation = 0; generation < generations; ++generation) {
    children.assign(1, fittest(population));
    while (children.size() < population_size) {
      children.push_back(assess(breed(population, random), examples));
    }
    population.swap(children);
  }
  return fittest(population).weights;
}

}  // namespace ratesynth::recommend
