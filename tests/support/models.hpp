#pragma once

#include "methods/paper/cluster_histograms.hpp"
#include "support/fixtures.hpp"
#include "support/thread_ranks.hpp"

namespace ratesynth::test {

inline model::Model fitted(const Interactions& rows, const model::FitOptions& options,
                           const model::Method& method = methods::paper::method, int size = 1) {
  return result_on_ranks(size, [&](Collective& ranks) {
    Log silent;
    return fit_items(ranks, share_of(ranks, rows), method, options, silent).model;
  });
}

/// Gives the model a copy of its item model that no other model shares, for a test to change.
template <class ItemModel>
ItemModel& own_item_model(model::Model& model) {
  const auto copy = std::make_shared<ItemModel>(dynamic_cast<const ItemModel&>(*model.item_model));
  model.item_model = copy;
  return *copy;
}

/// One cluster whose users all have `degree` items. Item `i * spacing` has weight `weights[i]`.
inline model::Model weighted_model(const std::vector<uint32_t>& weights, int32_t degree,
                                   int32_t spacing = 1) {
  model::Model model;
  const auto histograms = std::make_shared<methods::paper::ClusterHistograms>();
  for (int32_t item = 0; item < std::ssize(weights) * spacing; ++item) {
    model.item_ids.push_back(std::to_string(item));
    if (item % spacing == 0) histograms->items.keys.push_back(item);
  }
  histograms->items.counts.assign(weights.begin(), weights.end());
  histograms->items.offsets = {0, std::ssize(weights)};
  model.method = &methods::paper::method;
  model.item_model = histograms;
  model.users = 1;
  model.interactions = degree;
  model.cluster_sizes = {1};
  model.degrees = {{0, 1}, {degree}, {1}};
  return model;
}

inline bool rows_rise_within_catalogue(const Interactions& rows) {
  for (int64_t user = 0; user < rows.users(); ++user) {
    const auto row = rows.row(user);
    if (row.front() < 0 || row.back() >= rows.item_count ||
        std::ranges::adjacent_find(row, std::greater_equal()) != row.end()) {
      return false;
    }
  }
  return true;
}

}  // namespace ratesynth::test
