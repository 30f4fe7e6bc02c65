#pragma once

#include "columns/events/amounts.hpp"

namespace ratesynth::columns {

/// The kept columns of events. Categories are drawn in turn, and then numbers.
class EventColumns final : public model::ColumnModel {
 public:
  void fit(Collective& ranks, const Reference& reference, const model::FitOptions& options,
           model::Fit& so_far, Log& log) override;
  void list(model::Fields& add) override { columns_.list("event_column_", add); }
  void validate(const model::Model& model) const override;
  void extend(const model::Model& model, Schema& schema) const override;
  model::ColumnSampler make_sampler(const model::Model& model, uint64_t seed) const override;

 private:
  struct Column {
    Levels levels;
    /// For a number, of its sign.
    CategoryModel categories;
    AmountModel amounts;

    bool is_category() const { return static_cast<Kind>(levels.kind) == Kind::category; }
    int32_t category_levels() const { return is_category() ? levels.size() : sign_levels; }
    bool operator==(const Column&) const = default;
    void list(model::Fields& add) {
      add("levels", levels);
      add("categories", categories);
      add("amounts", amounts);
    }
  };
  class Sampler;

  Places<Column> columns_;
};

}  // namespace ratesynth::columns
