#include "methods/links/walk.hpp"

#include <algorithm>
#include <numeric>

#include "methods/latent/tail.hpp"
#include "methods/links/background.hpp"
#include "methods/links/order/sequencer.hpp"
#include "methods/links/tastes.hpp"

namespace ratesynth::methods::links {
namespace {

using sampling::AliasRows;

WalkTables walk_tables(const Model& model, const Tastes& tastes) {
  const Links& links = tastes.links;
  const latent::Embeddings& embeddings = tastes.background.embeddings;
  WalkTables tables{
      AliasRows(narrowed(std::ssize(links.targets) + model.items(), "links")),
      LookupTable<WalkTables::Node>(model.items()),
      {},
      tastes.has_own_tastes != 0 ? AliasRows() : embeddings_by_cluster(model, tastes.background)};
  // Vector instructions find a word by a signed 32-bit number.
  narrowed(2 * int64_t{model.items()} + 3 * tables.embeddings_by_cluster.entries(), "table words");
  std::vector<AliasRows::Weighted> row;
  for (int32_t item = 0; item < model.items(); ++item) {
    row.resize(links.offsets[item + 1] - links.offsets[item]);
    for (int64_t link = links.offsets[item]; AliasRows::Weighted & weighted : row) {
      const uint32_t strength = links.strengths[link];
      weighted = {links.targets[link++], strength * strength};
    }
    tables.choices.add_row(row);
    tables.nodes[item] = {static_cast<uint32_t>(links.offsets[item]),
                          static_cast<uint32_t>(links.follow_chances[item] | row.size() << 8 |
                                                embeddings.of_item[item] << 16)};
  }
  const AliasRows groups = latent::items_by_embedding(embeddings, 0);
  tables.group_starts.push_back(tables.choices.entries());
  for (int32_t embedding = 0; embedding < embeddings.size(); ++embedding) {
    tables.choices.add_row(groups[embedding]);
    tables.group_starts.push_back(tables.choices.entries());
  }
  return tables;
}

class Walk final : public model::ItemSampler {
 public:
  Walk(const Model& model, const Tastes& tastes, std::span<const float> levels, uint64_t seed,
       const NodeTables& node)
      : seed_(seed),
        tables_(node.build([&] { return walk_tables(model, tastes); })),
        job_{static_cast<uint32_t>(tastes.stay_chance), LookupTable<WalkerSet>(model.items())},
        next_turns_(model.clusters()) {
    if (tastes.has_own_tastes != 0)
      own_tastes_ = latent::sampler_on(node, tastes.background, {}, seed);
    if (!levels.empty()) rater_ = latent::sampler_on(node, tastes.background, levels, seed);
  }

  void fill(UserBlock& block) override {
    if (own_tastes_) own_tastes_->fill(block);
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
  std::unique_ptr<latent::Sampler> own_tastes_;
  std::unique_ptr<latent::Sampler> rater_;
  std::vector<uint32_t> next_turns_;
  Buffer<uint32_t> order_;
};

std::unique_ptr<model::ItemSampler> sampler_on(const NodeTables& node, const Model& model,
                                               const Tastes& tastes, std::span<const float> levels,
                                               uint64_t seed) {
  if (tastes.is_background_alone())
    return latent::sampler_on(node, tastes.background, levels, seed);
  return std::make_unique<Walk>(model, tastes, levels, seed, node);
}

}  // namespace

std::unique_ptr<model::ItemSampler> sampler_of(const Model& model, const Tastes& tastes,
                                               std::span<const float> levels, uint64_t seed) {
  return sampler_on({}, model, tastes, levels, seed);
}

std::unique_ptr<model::ItemSampler> Tastes::make_sampler(const Model& model, uint64_t seed,
                                                         const NodeTables& node) const {
  auto sets = sampler_on(node, model, *this, model.rating_scale.levels, seed);
  return model.timeline().order ? with_events(std::move(sets), model, order, seed)
                                : std::move(sets);
}

int64_t Tastes::count_events(const Model& model, uint64_t seed, const UserBlock& block) const {
  std::vector<int64_t> offsets{0};
  if (model.timeline().order) draw_lengths(model, order.returns, seed, block, offsets);
  return offsets.back();
}

}  // namespace ratesynth::methods::links
