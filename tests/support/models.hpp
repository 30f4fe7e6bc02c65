#pragma once

#include "methods/paper/tastes.hpp"
#include "support/fixtures.hpp"
#include "support/thread_ranks.hpp"

namespace ratesynth::test {

inline model::Model fitted(const Interactions& rows, const model::FitOptions& options,
                           const model::Method& method = methods::paper::method, int size = 1) {
  return result_on_ranks(size, [&](Collective& ranks) {
    Log silent;
    return model::fit(ranks, share_of(ranks, rows), method, options, silent);
  });
}

/// Gives the model a copy of its tastes that no other model shares, for a test to change.
template <class Tastes>
Tastes& own_tastes(model::Model& model) {
  const auto copy = std::make_shared<Tastes>(dynamic_cast<const Tastes&>(*model.tastes));
  model.tastes = copy;
  return *copy;
}

/// One cluster whose users all have `degree` items. Item `i * spacing` has weight `weights[i]`.
inline model::Model weighted_model(const std::vector<uint32_t>& weights, int32_t degree,
                                   int32_t spacing = 1) {
  model::Model model;
  const auto tastes = std::make_shared<methods::paper::Tastes>();
  for (int32_t item = 0; item < std::ssize(weights) * spacing; ++item) {
    model.item_ids.push_back(std::to_string(item));
    if (item % spacing == 0) tastes->items.keys.push_back(item);
  }
  tastes->items.counts.assign(weights.begin(), weights.end());
  tastes->items.offsets = {0, std::ssize(weights)};
  model.method = &methods::paper::method;
  model.tastes = tastes;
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
