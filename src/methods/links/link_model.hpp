#pragma once

#include "ratesynth/methods/factor_model.hpp"

namespace ratesynth::methods::links {

using model::Fields;
using model::Model;

extern const model::Method method;

/// For each item, the items that go with it.
struct Links {
  LookupTable<int64_t> offsets{0};
  /// A row has at most `most_links`, and the stronger ones tend to come first.
  LookupTable<int32_t> targets;
  /// A link is followed in proportion to the square of this.
  LookupTable<uint8_t> strengths;
  /// For each item, the chance of following one of its links, in 1 / `chance_unit`.
  LookupTable<uint8_t> follow_chances;

  static Links none(int32_t items, const NodeTables& node) {
    return {node.zeros<int64_t>(int64_t{items} + 1), {}, {}, node.zeros<uint8_t>(items)};
  }

  void list(Fields& add) {
    add("offsets", offsets);
    add("targets", targets);
    add("strengths", strengths);
    add("follow_chances", follow_chances);
  }
};

/// Links between items, over a factor model for what they leave out. docs/methods.md describes the
/// method.
struct LinkModel final : model::ItemModel {
  Links links;
  /// The fewest real users behind a link.
  int64_t min_support = 1;
  /// Where no link is followed, the chance of an item from the source's group, in 1 /
  /// `chance_unit`.
  int64_t stay_chance = 0;
  /// A user follows about 1 + this times their other items at a time, from one source.
  double run_share = 0;
  /// It also gives the ratings. Its biases and item counts are set for a walk, not for itself.
  factors::FactorModel background;
  /// 1 if each user draws a vector for the background, and 0 if they take their cluster's mean.
  int64_t has_user_vectors = 0;
  /// The users of each item, which only a growing catalogue needs.
  LookupTable<uint32_t> real_counts;

  bool is_background_alone() const {
    return has_user_vectors != 0 && links.targets.empty() && stay_chance == 0;
  }

  void list(Fields& add) override {
    add("links", links);
    add("min_support", min_support);
    add("stay_chance", stay_chance);
    add("background", background);
    add("has_own_tastes", has_user_vectors);
    add("real_counts", real_counts);
    add.optional("run_share", run_share);
  }
  int64_t link_support() const override { return min_support; }
  void validate(const Model& model) const override;
  std::unique_ptr<model::ItemSampler> make_sampler(const Model& model, uint64_t seed,
                                                   const NodeTables& node) const override;
  int32_t user_factors() const override {
    return has_user_vectors != 0 ? background.user_factors() : 0;
  }
  std::vector<int64_t> item_users(const Model& /*model*/) const override {
    return {real_counts.begin(), real_counts.end()};
  }
  /// A walk needs many users of each cluster in a block.
  double block_interactions(const Model& model) const override {
    return has_user_vectors != 0 ? background.block_interactions(model) : 1 << 21;
  }
};

/// Keeps a reference to the item model. `levels` are the values of ratings, or empty for binary
/// rows.
std::unique_ptr<model::ItemSampler> sampler_of(const Model& model, const LinkModel& link_model,
                                               std::span<const float> levels, uint64_t seed,
                                               const NodeTables& node = {});

}  // namespace ratesynth::methods::links
