#include "methods/links/walk.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "methods/factors/tail.hpp"
#include "methods/links/link_model.hpp"
#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/model/link_counts.hpp"
#include "ratesynth/sampling/sort_row.hpp"

namespace ratesynth::methods::links {
namespace {

static_assert(factors::max_embeddings == no_group);
/// Their slots are numbered in 32 bits.
constexpr int64_t most_slotted_clusters = 1'000'000;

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

/// Each embedding gets its share of a cluster's slots, rounded up or down at random.
void lay_out_slots(const Model& model, const LinkModel& link_model, uint64_t seed,
                   const NodeTables& node, WalkTables& tables) {
  // Weights fall from the likeliest embedding's in steps.
  constexpr int32_t steps_for_e = 64;
  std::array<float, 16 * steps_for_e> weights{};
  for (int32_t step = 0; step < std::ssize(weights); ++step)
    weights[step] = static_cast<float>(portable_exp(-1.0 * step / steps_for_e));
  const factors::Embeddings& embeddings = link_model.background.embeddings;
  std::vector<float> by_factor(embeddings.vectors.size());
  for (size_t place = 0, width = embeddings.factor_count(); place < by_factor.size(); ++place)
    by_factor[place % width * embeddings.size() + place / width] = embeddings.vectors[place];
  // With fewer clusters, less of the rounding evens out.
  const uint32_t count =
      least_cluster_slots * std::bit_floor(std::clamp<uint32_t>(256 / model.clusters(), 1, 8));
  const int64_t clusters = link_model.has_user_vectors != 0 ? 0 : model.clusters();
  require(clusters <= most_slotted_clusters, "links can draw from at most a million clusters");
  tables.cluster_slots = clusters > 0 ? count : 0;
  const NodeTables makers = node.for_table_of(2 * clusters * count);
  tables.slots = makers.zeros<uint16_t>(no_group + 1 + clusters * count);
  makers.split(no_group + 1,
               [&](int64_t group) { tables.slots[group] = static_cast<uint16_t>(group); });
  std::vector<float> scores;
  makers.split(clusters, [&](int64_t cluster) {
    const std::vector<float> user_vector =
        mean_vector(model, link_model.background, static_cast<int32_t>(cluster));
    scores = embeddings.biases;
    for (size_t factor = 0; factor < user_vector.size(); ++factor) {
      for (size_t embedding = 0; embedding < scores.size(); ++embedding)
        scores[embedding] += user_vector[factor] * by_factor[factor * scores.size() + embedding];
    }
    float total = 0;
    for (const float highest = std::ranges::max(scores); float& score : scores)
      score = total += weights[static_cast<int32_t>(
          std::min((highest - score) * steps_for_e, weights.size() - 1.0F))];
    // An embedding's first slot follows those of all before it, and a running maximum fills the
    // rest.
    const std::span slots(&tables.slots[tables.first_slot(cluster)], count);
    const double rounding = RandomStream(seed, Purpose("slots"), cluster).uniform();
    for (size_t embedding = 1; embedding < scores.size(); ++embedding) {
      const auto first =
          static_cast<uint32_t>(scores[embedding - 1] * (1.0 * count / total) + rounding);
      if (first < count) slots[first] = static_cast<uint16_t>(embedding);
    }
    for (uint16_t last = 0; uint16_t & slot : slots) slot = last = std::max(last, slot);
  });
}

uint8_t log_byte(double ratio, double rounding = 0.5) {
  return static_cast<uint8_t>(
      std::min(255.0, steps_in_an_octave * std::numbers::log2e * portable_log(ratio) + rounding));
}

/// Even quantiles, in an order that the seed decides.
LookupTable<uint8_t> exponential_noise(uint64_t seed) {
  static const LookupTable<uint8_t> quantiles = NodeTables().tabulate(
      noise_places + model::most_links,
      [](int64_t place) { return log_byte(std::max(1.0, noise_places / (place + 0.5)), 0); });
  LookupTable<uint8_t> noise = quantiles;
  RandomStream(seed, Purpose("noise"), 0).shuffle(std::span(noise).first(noise_places));
  std::copy_n(noise.begin(), model::most_links, noise.begin() + noise_places);
  return noise;
}

/// Sets the nodes and the costs.
void lay_out_links(const LinkModel& link_model, const NodeTables& node, WalkTables& tables) {
  const Links& links = link_model.links;
  require(links.targets.size() < std::numeric_limits<uint32_t>::max() - model::most_links,
          "there are more than 4 billion links; raise " + option("min_support"));
  std::array<uint8_t, 256> below_strongest{255};
  for (int strength = 1; strength < 256; ++strength)
    below_strongest[strength] = log_byte(255.0 * 255 / (strength * strength));
  constexpr int32_t reach_step = 255 * 255 / 15;
  std::array<uint8_t, 15 * model::most_links + 1> log_reaches{};
  for (size_t step = 15; step < log_reaches.size(); ++step)
    log_reaches[step] = log_byte(step / 15.0);
  const int64_t items = std::ssize(links.follow_chances);
  const NodeTables makers = node.for_table_of(std::ssize(links.targets) + 8 * items);
  tables.targets = links.targets;
  tables.costs = makers.zeros<uint8_t>(std::ssize(links.targets) + model::most_links);
  tables.nodes = makers.tabulate(items, [&](int64_t item) {
    const auto first = static_cast<uint32_t>(links.offsets[item]);
    const auto strengths =
        std::span(links.strengths).subspan(first, links.offsets[item + 1] - first);
    int32_t weight = 0;
    for (uint8_t* cost = &tables.costs[first]; const uint8_t strength : strengths) {
      *cost++ = below_strongest[strength];
      weight += strength * strength;
    }
    const uint32_t log_reach = log_reaches[weight / reach_step];
    const uint32_t embedding = link_model.background.embeddings.of_item[item];
    return WalkTables::Node{first, links.follow_chances[item] << follow_fact.shift |
                                       static_cast<uint32_t>(strengths.size()) << links_fact.shift |
                                       log_reach << log_reach_fact.shift |
                                       embedding << embedding_fact.shift};
  });
}

WalkTables walk_tables(const Model& model, const LinkModel& link_model, uint64_t seed,
                       const NodeTables& node) {
  WalkTables tables;
  lay_out_links(link_model, node, tables);
  tables.noise = exponential_noise(seed);
  tables.items_by_embedding =
      factors::items_by_embedding(link_model.background.embeddings, 0, node);
  lay_out_slots(model, link_model, seed, node, tables);
  return tables;
}

WalkJob empty_job(const Model& model, const LinkModel& link_model) {
  constexpr int64_t least_places = 1 << 16;
  constexpr int64_t places_for_each_item = 16;
  const int64_t places =
      std::clamp<int64_t>(places_for_each_item * std::ranges::max(model.degrees.keys),
                          std::min<int64_t>(least_places, model.items()), model.items());
  WalkJob job{static_cast<uint32_t>(link_model.stay_chance),
              {0},
              LookupTable<WalkerSet>(std::bit_ceil<uint64_t>(places))};
  for (int32_t others = 0; others < 256; ++others)
    job.log_runs.push_back(log_byte(1 + link_model.run_share * others));
  return job;
}

class Walk final : public model::ItemSampler {
 public:
  Walk(const Model& model, const LinkModel& link_model, std::span<const float> levels,
       uint64_t seed, const NodeTables& node)
      : seed_(seed),
        tables_(walk_tables(model, link_model, seed, node)),
        job_(empty_job(model, link_model)),
        next_turns_(model.clusters()) {
    if (link_model.has_user_vectors != 0)
      by_user_vector_ = factors::sampler_of(link_model.background, {}, seed, node);
    if (!levels.empty()) rater_ = factors::sampler_of(link_model.background, levels, seed, node);
  }

  void fill(UserBlock& block) override {
    if (by_user_vector_) by_user_vector_->fill(block);
    order_by_cluster(block);
    job_.keys.derive(seed_, Purpose("walk"), block.first_user, order_);
    grow_users(tables_, job_);
    if (rater_) rater_->rate(block);
  }

 private:
  /// A cluster's users reach much the same items, so its part of the tables enters the cache once.
  void order_by_cluster(UserBlock& block) {
    std::ranges::fill(next_turns_, 0);
    for (const int32_t cluster : block.clusters) ++next_turns_[cluster];
    std::exclusive_scan(next_turns_.begin(), next_turns_.end(), next_turns_.begin(), 0U);
    order_.resize(block.clusters.size());
    job_.users.resize(order_.size());
    for (uint32_t user = 0; user < order_.size(); ++user) {
      const uint32_t turn = next_turns_[block.clusters[user]]++;
      order_[turn] = user;
      job_.users[turn] = {&block.rows.items[block.rows.offsets[user]], block.rows.degree(user),
                          block.clusters[user]};
    }
  }

  uint64_t seed_;
  WalkTables tables_;
  WalkJob job_;
  std::unique_ptr<factors::Sampler> by_user_vector_;
  std::unique_ptr<factors::Sampler> rater_;
  std::vector<uint32_t> next_turns_;
  Buffer<uint32_t> order_;
};

}  // namespace

std::unique_ptr<model::ItemSampler> sampler_of(const Model& model, const LinkModel& link_model,
                                               std::span<const float> levels, uint64_t seed,
                                               const NodeTables& node) {
  if (link_model.is_background_alone())
    return factors::sampler_of(link_model.background, levels, seed, node);
  return std::make_unique<Walk>(model, link_model, levels, seed, node);
}

std::unique_ptr<model::ItemSampler> LinkModel::make_sampler(const Model& model, uint64_t seed,
                                                            const NodeTables& node) const {
  return sampler_of(model, *this, model.rating_scale.levels, seed, node);
}

}  // namespace ratesynth::methods::links
