#pragma once

#include "ratesynth/model/floor.hpp"
#include "ratesynth/model/guarantee.hpp"
#include "ratesynth/model/histograms.hpp"
#include "ratesynth/model/rating_scale.hpp"

namespace ratesynth::model {

struct Method;
class ItemModel;
class ColumnModel;

/// All that generation needs. It is passed on as `const` once it is fitted or read.
struct Model {
  // Of the reference, after the threshold.
  int64_t users = 0;
  int64_t interactions = 0;
  std::optional<double> threshold;
  Vocabulary item_ids;
  /// With order. Above `interactions` if there are repeats.
  int64_t events = 0;
  /// With times: the first and the last moment that an event can have, in Unix seconds.
  std::vector<int64_t> time_span;
  /// 1 if `item_ids` are made up, and the items' order says nothing of the real ids.
  int64_t hidden_ids = 0;
  /// Entry u counts the items that were left out for having only u users. It has as many entries
  /// as an item needed users, or none. All else in the model is of the reference without them.
  std::vector<int64_t> left_out_items;
  /// Those who had only such items.
  int64_t left_out_users = 0;
  Floor floor;
  Guarantee guarantee;
  /// With order, the fewest real users behind a successor. In format 2 it is that of the links.
  int64_t successor_support = 0;

  // Of the fit.
  uint64_t seed = 0;
  int64_t iterations = 0;
  double inertia = 0;

  std::vector<int64_t> cluster_sizes;
  /// A row for each cluster: how many of its users have each number of items.
  Histograms degrees;
  RatingScale rating_scale;
  const Method* method = nullptr;
  // Copies of the model share these two.
  std::shared_ptr<ItemModel> item_model;
  std::vector<std::shared_ptr<ColumnModel>> columns;

  // `validate` checks that these two fit.
  int32_t items() const { return static_cast<int32_t>(item_ids.size()); }
  int32_t clusters() const { return static_cast<int32_t>(cluster_sizes.size()); }
  bool has_ratings() const { return !rating_scale.empty(); }
  bool has_repeats() const { return events > interactions; }
  Schema schema() const;
  int32_t first_rare_item() const { return static_cast<int32_t>(items() - floor.rare_items); }
  int64_t single_user_clusters() const { return std::ranges::count(cluster_sizes, 1); }
  int64_t min_item_users() const { return std::max<int64_t>(1, std::ssize(left_out_items)); }
  int64_t left_out_interactions() const;
  double mean_degree() const {
    return static_cast<double>(interactions) / static_cast<double>(users);
  }

  /// All that its file stores. They point into this model, and only a reader writes through them.
  std::vector<Field> fields() const;
  bool operator==(const Model& other) const;
};

/// Throws an `Error` that says what is wrong unless the samplers can rely on the model.
void validate(const Model& model);

}  // namespace ratesynth::model
