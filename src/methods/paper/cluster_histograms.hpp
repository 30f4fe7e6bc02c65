#pragma once

#include "ratesynth/model/method.hpp"

namespace ratesynth::methods::paper {

using model::Histograms;
using model::Model;

extern const model::Method method;

/// What each cluster likes, as Monti, Rizzo and Morisio (2019) describe it.
struct ClusterHistograms final : model::ItemModel {
  /// A row for each cluster: how many of its users have each item.
  Histograms items;
  /// A row for each entry of `items`: how many of those users gave each level of the rating scale.
  /// No rows for binary data.
  Histograms ratings;

  void list(model::Fields& add) override {
    add("items", items);
    add("ratings", ratings);
  }
  void validate(const Model& model) const override;
  std::unique_ptr<model::ItemSampler> make_sampler(const Model& model, uint64_t seed,
                                                   const NodeTables& node) const override;
  std::vector<int64_t> item_users(const Model& model) const override {
    std::vector<int64_t> users(model.items());
    for (size_t entry = 0; entry < items.keys.size(); ++entry)
      users[items.keys[entry]] += items.counts[entry];
    return users;
  }
  double block_interactions(const Model& model) const override;
};

}  // namespace ratesynth::methods::paper
