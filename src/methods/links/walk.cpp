#include "methods/links/walk.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "methods/factors/tail.hpp"
#include "methods/links/link_model.hpp"
#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/sampling/sort_row.hpp"

namespace ratesynth::methods::links {
namespace {

using sampling::AliasRows;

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

/// A row for each cluster: the embeddings, by their rates for its mean vector.
AliasRows embeddings_by_cluster(const Model& model, const factors::FactorModel& background) {
  // The likeliest embedding has a weight of e to this, and those below 1 are left out.
  constexpr float log_weight_range = 12;
  const factors::Embeddings& embeddings = background.embeddings;
  // Sorted as one number each: by falling weight, and then by embedding.
  constexpr int32_t above_weights = 1 << 18;
  std::vector<int32_t> keys(embeddings.size() + sampling::sort_slack);
  AliasRows rows(int64_t{model.clusters()} * embeddings.size());
  std::vector<float> by_factor(embeddings.vectors.size());
  for (size_t place = 0, width = embeddings.factor_count(); place < by_factor.size(); ++place)
    by_factor[place % width * embeddings.size() + place / width] = embeddings.vectors[place];
  std::vector<float> scores;
  std::vector<AliasRows::Weighted> row;
  for (int32_t cluster = 0; cluster < model.clusters(); ++cluster) {
    const std::vector<float> user_vector = mean_vector(model, background, cluster);
    scores = embeddings.biases;
    for (size_t factor = 0; factor < user_vector.size(); ++factor) {
      for (size_t embedding = 0; embedding < scores.size(); ++embedding)
        scores[embedding] += user_vector[factor] * by_factor[factor * scores.size() + embedding];
    }
    const float highest = std::ranges::max(scores);
    size_t count = 0;
    for (int32_t embedding = 0; embedding < embeddings.size(); ++embedding) {
      const float log_weight = scores[embedding] - highest + log_weight_range;
      if (log_weight < 0) continue;
      const double weight = portable_exp(std::fmin(log_weight, log_weight_range));
      keys[count++] =
          (above_weights - static_cast<int32_t>(std::lround(weight))) * factors::max_embeddings +
          embedding;
    }
    sampling::sort_row(std::span(keys).first(count));
    row.clear();
    for (const int32_t key : std::span(keys).first(count)) {
      row.push_back({key % factors::max_embeddings,
                     static_cast<uint32_t>(above_weights - key / factors::max_embeddings)});
    }
    rows.add_row(row);
  }
  return rows;
}

WalkTables walk_tables(const Model& model, const LinkModel& link_model, const NodeTables& node) {
  const Links& links = link_model.links;
  const factors::Embeddings& embeddings = link_model.background.embeddings;
  const int64_t items = model.items();
  narrowed(std::ssize(links.targets) + items, "links");
  WalkTables tables;
  if (link_model.has_user_vectors == 0) {
    tables.embeddings_by_cluster =
        node.build([&] { return embeddings_by_cluster(model, link_model.background); });
  }
  // Vector instructions find a word by a signed 32-bit number.
  narrowed(2 * items + 3 * tables.embeddings_by_cluster.entries(), "table words");
  const NodeTables makers = node.for_table_of(items * int64_t{sizeof(WalkTables::Node)});
  tables.nodes = makers.tabulate(items, [&](int64_t item) {
    const int64_t count = links.offsets[item + 1] - links.offsets[item];
    return WalkTables::Node{static_cast<uint32_t>(links.offsets[item]),
                            static_cast<uint32_t>(links.follow_chances[item] | count << 8 |
                                                  embeddings.of_item[item] << 16)};
  });

  const factors::EmbeddingItems members = factors::items_by_embedding(embeddings, 0, node);
  for (const int64_t offset : members.offsets)
    tables.group_starts.push_back(links.offsets.back() + offset);
  const auto start_of = [&](int64_t row) -> int64_t {
    return row < items ? links.offsets[row] : tables.group_starts[row - items];
  };
  const auto weigh = [&](int64_t row, std::span<AliasRows::Weighted> outcomes) {
    if (row >= items) return members.weigh(embeddings, row - items, outcomes);
    for (int64_t link = links.offsets[row]; AliasRows::Weighted & weighted : outcomes) {
      const uint32_t strength = links.strengths[link];
      weighted = {links.targets[link++], strength * strength};
    }
  };
  tables.choices = {node, makers.tabulate(items + embeddings.size() + 1, start_of), weigh};
  return tables;
}

class Walk final : public model::ItemSampler {
 public:
  Walk(const Model& model, const LinkModel& link_model, std::span<const float> levels,
       uint64_t seed, const NodeTables& node)
      : seed_(seed),
        tables_(walk_tables(model, link_model, node)),
        job_{static_cast<uint32_t>(link_model.stay_chance), LookupTable<WalkerSet>(model.items())},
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
