#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "methods/latent/tail.hpp"
#include "methods/links/background.hpp"
#include "methods/links/order/sequencer.hpp"
#include "methods/links/tastes.hpp"
#include "ratesynth/core/random.hpp"
#include "ratesynth/sampling/sort_row.hpp"
#include "ratesynth/sampling/user_keys.hpp"

namespace ratesynth::methods::links {
namespace {

using sampling::AliasRows;

/// A bit for each of the users who grow at one time.
using WalkerSet = uint32_t;
constexpr int walker_count = std::numeric_limits<WalkerSet>::digits;
/// After this many repeats in a row, a user has nearly all that their walk can reach.
constexpr int32_t most_repeats = 64;

/// All that a step needs of an item, in an eighth of a cache line.
struct Node {
  uint32_t first_link;
  uint16_t embedding;
  uint8_t link_count;
  uint8_t follow_chance;
};

/// Where a user's items go in the block.
struct RowPlace {
  int64_t offset;
  int32_t degree;
  int32_t cluster;
};

struct WalkTables {
  AliasRows links;
  LookupTable<Node> nodes;
  AliasRows items_by_embedding;
  /// Only where users have no taste of their own.
  AliasRows embeddings_by_cluster;

  void list(TableList& add) { add(links, nodes, items_by_embedding, embeddings_by_cluster); }
};

WalkTables walk_tables(const Model& model, const Tastes& tastes) {
  const Links& links = tastes.links;
  const latent::Embeddings& embeddings = tastes.background.embeddings;
  WalkTables tables{
      AliasRows(narrowed(std::ssize(links.targets), "links")), LookupTable<Node>(model.items()),
      latent::items_by_embedding(embeddings, 0),
      tastes.has_own_tastes != 0 ? AliasRows() : embeddings_by_cluster(model, tastes.background)};
  std::vector<AliasRows::Weighted> row;
  for (int32_t item = 0; item < model.items(); ++item) {
    row.resize(links.offsets[item + 1] - links.offsets[item]);
    for (int64_t link = links.offsets[item]; AliasRows::Weighted & weighted : row) {
      const uint32_t strength = links.strengths[link];
      weighted = {links.targets[link++], strength * strength};
    }
    tables.links.add_row(row);
    tables.nodes[item] = {static_cast<uint32_t>(links.offsets[item]),
                          static_cast<uint16_t>(embeddings.of_item[item]),
                          static_cast<uint8_t>(row.size()), links.follow_chances[item]};
  }
  return tables;
}

/// A user who is growing.
struct Walker {
  RandomStream random{RandomKey{}};
  WalkerSet self = 0;
  RowPlace row{};
  /// The first `count` are theirs so far, in the order in which they came.
  Buffer<int32_t> items;
  int32_t count = 0;
  int32_t repeats = 0;

  // The step under way.
  const AliasRows::Entry* entry = nullptr;
  uint64_t bits = 0;
  int32_t candidate = 0;
  /// For `entry` to point to when there is nothing to draw.
  AliasRows::Entry certain{};

  /// With a taste of their own: what it chose, and the walk has not yet been offered.
  std::vector<int32_t> offers;
  /// Where they go on through the catalogue once nothing else is new.
  int32_t last_resort = 0;
};

// A user grows by one item at a time, and each step waits for two loads from large tables. So
// several users take each part of a step in turn, while the others' loads are under way.
class Walk final : public model::ItemSampler {
 public:
  Walk(const Model& model, const Tastes& tastes, std::span<const float> levels, uint64_t seed,
       const NodeTables& node)
      : seed_(seed),
        stay_chance_(static_cast<uint32_t>(tastes.stay_chance)),
        tables_(node.build([&] { return walk_tables(model, tastes); })),
        links_(tables_.links[0].data()),
        holders_(model.items()),
        next_turns_(model.clusters()) {
    if (tastes.has_own_tastes != 0)
      own_tastes_ = latent::sampler_on(node, tastes.background, {}, seed);
    if (!levels.empty()) rater_ = latent::sampler_on(node, tastes.background, levels, seed);
  }

  void fill(UserBlock& block) override {
    if (own_tastes_) own_tastes_->fill(block);
    order_by_cluster(block);
    keys_.derive(seed_, Purpose("walk"), block.first_user, order_);
    size_t next_turn = 0;
    std::span busy = std::span(walkers_).first(std::min(walkers_.size(), order_.size()));
    for (Walker& walker : busy) {
      walker.self = WalkerSet{1} << next_turn;
      start(walker, block, next_turn++);
    }
    while (!busy.empty()) {
      for (Walker& walker : busy) {
        walker.bits = walker.random.bits();
        walker.entry = &choose_entry(walker);
        // An entry may lie across two cache lines.
        __builtin_prefetch(&walker.entry->outcome);
        __builtin_prefetch(&walker.entry->keep_below);
      }
      for (Walker& walker : busy) {
        walker.candidate = walker.entry->pick(walker.bits);
        __builtin_prefetch(&holders_[walker.candidate]);
        __builtin_prefetch(&tables_.nodes[walker.candidate]);
      }
      for (size_t place = busy.size(); place-- > 0;) {
        Walker& walker = busy[place];
        take_if_new(walker);
        if (walker.count < walker.row.degree) continue;
        finish(walker, block);
        if (next_turn < order_.size()) {
          start(walker, block, next_turn++);
        } else {
          std::swap(walker, busy.back());
          busy = busy.first(busy.size() - 1);
        }
      }
    }
    if (rater_) rater_->rate(block);
  }

 private:
  /// A cluster's users reach much the same items, so its part of the tables enters the cache once.
  void order_by_cluster(const UserBlock& block) {
    std::ranges::fill(next_turns_, 0);
    for (const int32_t cluster : block.clusters) ++next_turns_[cluster];
    std::exclusive_scan(next_turns_.begin(), next_turns_.end(), next_turns_.begin(), 0U);
    order_.resize(block.clusters.size());
    rows_.resize(order_.size());
    for (uint32_t user = 0; user < order_.size(); ++user) {
      const uint32_t turn = next_turns_[block.clusters[user]]++;
      order_[turn] = user;
      rows_[turn] = {block.rows.offsets[user], block.rows.degree(user), block.clusters[user]};
    }
  }

  void start(Walker& walker, const UserBlock& block, size_t turn) const {
    walker.random = RandomStream(keys_[static_cast<int64_t>(turn)]);
    walker.row = rows_[turn];
    walker.items.resize(int64_t{walker.row.degree} + sampling::sort_slack);
    walker.count = 0;
    walker.last_resort = static_cast<int32_t>(walker.random.below(std::ssize(tables_.nodes)));
    if (own_tastes_) {
      const int32_t* row = &block.rows.items[walker.row.offset];
      walker.offers.assign(row, row + walker.row.degree);
    } else if (turn == 0 || rows_[turn - 1].cluster != walker.row.cluster) {
      for (const AliasRows::Entry& entry : tables_.embeddings_by_cluster[walker.row.cluster]) {
        __builtin_prefetch(&entry);
      }
    }
  }

  /// Where the next candidate comes from: a random earlier item's links, or its group, or else the
  /// background.
  const AliasRows::Entry& choose_entry(Walker& walker) const {
    if (walker.count > 0 && walker.repeats < most_repeats) {
      const uint64_t bits = walker.random.bits();
      const Node& source =
          tables_.nodes[walker.items[sampling::scaled_below(bits >> 32, walker.count)]];
      if (bits % chance_unit < source.follow_chance) {
        return AliasRows::entry_for({links_ + source.first_link, source.link_count}, walker.bits);
      }
      if (bits / chance_unit % chance_unit < stay_chance_) {
        return AliasRows::entry_for(tables_.items_by_embedding[source.embedding], walker.bits);
      }
    }
    int32_t item = 0;
    if (own_tastes_) {
      // They never run out: there were as many as the user needs, and the user has all that went.
      std::swap(walker.offers[sampling::scaled_below(walker.bits, walker.offers.size())],
                walker.offers.back());
      item = walker.offers.back();
      walker.offers.pop_back();
    } else if (walker.repeats < most_repeats) {
      const int32_t embedding =
          tables_.embeddings_by_cluster.draw(walker.row.cluster, walker.random.bits());
      return AliasRows::entry_for(tables_.items_by_embedding[embedding], walker.bits);
    } else {
      item = walker.last_resort =
          (walker.last_resort + 1) % static_cast<int32_t>(tables_.nodes.size());
    }
    return walker.certain = {item, item, 0};
  }

  void take_if_new(Walker& walker) {
    WalkerSet& holders = holders_[walker.candidate];
    const int32_t is_new = (holders & walker.self) == 0;
    holders |= walker.self;
    walker.items[walker.count] = walker.candidate;
    walker.count += is_new;
    walker.repeats = (walker.repeats + 1) & (is_new - 1);
  }

  void finish(Walker& walker, UserBlock& block) {
    const auto items = std::span(walker.items).first(walker.count);
    for (const WalkerSet self = walker.self; const int32_t item : items) holders_[item] ^= self;
    sampling::sort_row(items);
    std::ranges::copy(items, &block.rows.items[walker.row.offset]);
  }

  uint64_t seed_;
  uint32_t stay_chance_;
  WalkTables tables_;
  const AliasRows::Entry* links_;
  /// For each item, those who have it.
  LookupTable<WalkerSet> holders_;
  std::unique_ptr<latent::Sampler> own_tastes_;
  std::unique_ptr<latent::Sampler> rater_;

  std::vector<uint32_t> next_turns_;
  // By turn.
  Buffer<uint32_t> order_;
  Buffer<RowPlace> rows_;
  sampling::UserKeys keys_;
  std::array<Walker, walker_count> walkers_;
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

}  // namespace ratesynth::methods::links
