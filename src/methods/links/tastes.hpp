#pragma once

#include "methods/latent/tastes.hpp"
#include "methods/links/constants.hpp"
#include "methods/links/order/order.hpp"

namespace ratesynth::methods::links {

using model::Fields;
using model::Model;

extern const model::Method method;

/// For each item, the items that go with it.
struct Links {
  LookupTable<int64_t> offsets{0};
  /// The strongest first in each row, which has at most `most_links`.
  LookupTable<int32_t> targets;
  /// A link is followed in proportion to the square of this.
  LookupTable<uint8_t> strengths;
  /// For each item, the chance of following one of its links, in 1 / `chance_unit`.
  LookupTable<uint8_t> follow_chances;

  static Links none(int32_t items) {
    Links links;
    links.offsets.resize(items + 1);
    links.follow_chances.resize(items);
    return links;
  }

  void list(Fields& add) {
    add("offsets", offsets);
    add("targets", targets);
    add("strengths", strengths);
    add("follow_chances", follow_chances);
  }
};

/// Links between items, over a latent model for what they leave out. docs/links.md describes the
/// method.
struct Tastes final : model::Tastes {
  Links links;
  /// The fewest real users behind a link.
  int64_t min_support = default_min_support;
  /// Where no link is followed, the chance of an item from the source's group, in 1 /
  /// `chance_unit`.
  int64_t stay_chance = 0;
  /// It also gives the ratings. Its biases and item counts are set for a walk, not for itself.
  latent::Tastes background;
  /// 1 if each user draws a taste for the background, and 0 if they take their cluster's mean.
  int64_t has_own_tastes = 0;
  /// The users of each item, which only a growing catalogue needs.
  LookupTable<uint32_t> real_counts;
  Order order;

  bool is_background_alone() const {
    return has_own_tastes != 0 && links.targets.empty() && stay_chance == 0;
  }

  void list(Fields& add) override {
    add("links", links);
    add("min_support", min_support);
    add("stay_chance", stay_chance);
    add("background", background);
    add("has_own_tastes", has_own_tastes);
    add("real_counts", real_counts);
    add("order", order);
  }
  int64_t link_support() const override { return min_support; }
  void validate(const Model& model) const override;
  std::unique_ptr<model::ItemSampler> make_sampler(const Model& model, uint64_t seed,
                                                   const NodeTables& node) const override;
  int64_t count_events(const Model& model, uint64_t seed, const UserBlock& block) const override;
  std::vector<int64_t> item_users(const Model& /*model*/) const override {
    return {real_counts.begin(), real_counts.end()};
  }
  /// A walk needs many users of each cluster in a block.
  double block_interactions(const Model& model) const override {
    return has_own_tastes != 0 ? background.block_interactions(model) : 1 << 21;
  }
};

/// Keeps a reference to the tastes. `levels` are the values of ratings, or empty for binary rows.
std::unique_ptr<model::ItemSampler> sampler_of(const Model& model, const Tastes& tastes,
                                               std::span<const float> levels, uint64_t seed);

}  // namespace ratesynth::methods::links
