#pragma once

#include "columns/attributes/scores.hpp"

namespace ratesynth::columns {

/// Drawn last, from what a user has and does.
class UserAttributes final : public model::ColumnModel {
 public:
  void fit(Collective& ranks, const Reference& reference, const model::FitOptions& options,
           model::Fit& so_far, Log& log) override;
  void list(model::Fields& add) override {
    attributes_.list("user_column_", add);
    add.optional("item_scores", item_scores_);
  }
  void validate(const model::Model& model) const override;
  void extend(const model::Model& model, Schema& schema) const override;
  model::ColumnSampler make_sampler(const model::Model& model, uint64_t seed) const override;

 private:
  Places<Attribute> attributes_;
  /// `score_count` for each item.
  LookupTable<uint8_t> item_scores_;
};

/// An item with its real id keeps its own. The others' are drawn from their place in the catalogue.
class ItemAttributes final : public model::ColumnModel {
 public:
  void fit(Collective& ranks, const Reference& reference, const model::FitOptions& options,
           model::Fit& so_far, Log& log) override;
  void list(model::Fields& add) override {
    attributes_.list("item_column_", add);
    add.optional("item_bins", item_bins_);
  }
  void validate(const model::Model& model) const override;
  void extend(const model::Model& model, Schema& schema) const override;
  model::ColumnSampler make_sampler(const model::Model&, uint64_t) const override { return {}; }
  ItemTable item_table(const model::Model& model, uint64_t seed,
                       const model::OriginOf& origin_of) const override;

 private:
  Places<Attribute> attributes_;
  /// For each item, the bins of its scores and of its popularity.
  LookupTable<uint8_t> item_bins_;
};

}  // namespace ratesynth::columns
