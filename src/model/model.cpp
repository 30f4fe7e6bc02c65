#include "ratesynth/model/model.hpp"

#include <cmath>

#include "ratesynth/model/column_model.hpp"

namespace ratesynth::model {
namespace {

/// Far beyond any calendar, and low enough that differences of times cannot overflow.
constexpr int64_t time_limit = int64_t{1} << 48;

void validate_rating_scale(const RatingScale& scale) {
  require(std::ssize(scale.levels) <= max_rating_levels &&
              scale.counts.size() == scale.levels.size() &&
              std::ranges::all_of(scale.counts, [](int64_t count) { return count > 0; }) &&
              std::ranges::all_of(scale.levels, [](float level) { return std::isfinite(level); }) &&
              std::ranges::is_sorted(scale.levels),
          "its rating scale is malformed");
}

}  // namespace

std::vector<Field> Model::fields() const {
  auto& self = const_cast<Model&>(*this);
  Fields add;
  add("users", self.users);
  add("interactions", self.interactions);
  add("threshold", self.threshold);
  add("item_ids", self.item_ids);
  add("seed", self.seed);
  add("iterations", self.iterations);
  add("inertia", self.inertia);
  add("cluster_sizes", self.cluster_sizes);
  add("degrees", self.degrees);
  add("rating_scale", self.rating_scale);
  // Format 1 gave this group its name.
  add("tastes", *item_model);
  for (const auto& column : columns) column->list(add);
  add.optional("events", self.events);
  add.optional("time_span", self.time_span);
  add.optional("hidden_ids", self.hidden_ids);
  add.optional("left_out_items", self.left_out_items);
  add.optional("left_out_users", self.left_out_users);
  add.optional("floor", self.floor);
  add.optional("successor_support", self.successor_support);
  add.optional("guarantee", self.guarantee);
  return std::move(add.all);
}

Schema Model::schema() const {
  Schema schema;
  if (has_ratings()) schema.columns.push_back(rating_column);
  for (const auto& column : columns) column->extend(*this, schema);
  return schema;
}

int64_t Model::left_out_interactions() const {
  int64_t sum = 0;
  for (int64_t held = 1; held < min_item_users(); ++held) sum += held * left_out_items[held];
  return sum;
}

bool Model::operator==(const Model& other) const {
  const auto used_fields = [](const Model& model) {
    std::vector<Field> used = model.fields();
    std::erase_if(used, [](const Field& field) { return !field.is_used; });
    return used;
  };
  return method == other.method &&
         std::ranges::equal(
             used_fields(*this), used_fields(other), [](const Field& a, const Field& b) {
               return a.path == b.path &&
                      std::visit(
                          [&]<class T>(T* value) { return *value == *std::get<T*>(b.value); },
                          a.value);
             });
}

void validate(const Model& model) {
  require(model.item_ids.size() > 0 && model.item_ids.size() <= int32_limit, "it has no items");
  require(model.item_ids.is_well_formed(), "its item ids are malformed");
  require(narrowed(std::ssize(model.cluster_sizes), "clusters") > 0 && model.users <= int32_limit,
          "it has no clusters");
  validate(model.degrees, "degree", model.clusters(), {1, int64_t{model.items()} + 1});

  int64_t users = 0;
  for (int32_t cluster = 0; cluster < model.clusters(); ++cluster) {
    require(model.degrees.total_of(cluster) == model.cluster_sizes[cluster],
            "its degree histograms do not add up to its cluster sizes");
    users += model.cluster_sizes[cluster];
  }
  require(users == model.users, "its cluster sizes do not add up to its users");

  int64_t interactions = 0;
  for (size_t entry = 0; entry < model.degrees.keys.size(); ++entry) {
    interactions += int64_t{model.degrees.keys[entry]} * model.degrees.counts[entry];
  }
  require(interactions == model.interactions, "its degrees do not add up to its interactions");

  require(model.events == 0 || model.events >= interactions,
          "its events do not match its interactions");
  const std::vector<int64_t>& span = model.time_span;
  require(span.empty() || (model.events > 0 && span.size() == 2 && span[0] <= span[1] &&
                           span[0] > -time_limit && span[1] < time_limit),
          "its span of time is malformed");

  require(model.min_item_users() <= model.users &&
              std::ranges::all_of(model.left_out_items,
                                  [](int64_t count) { return count >= 0 && count <= int32_limit; }),
          "its counts of left-out items are malformed");

  require(model.floor.min_users > 0 && model.floor.rare_items >= 0 &&
              model.floor.rare_items <= model.items() && model.left_out_users >= 0 &&
              model.left_out_users <= int32_limit,
          "its privacy floor is malformed");

  const Vocabulary& steps = model.guarantee.steps;
  require(steps.is_well_formed() && steps.size() == std::ssize(model.guarantee.mus),
          "its ledger is malformed");

  validate_rating_scale(model.rating_scale);
  model.item_model->validate(model);
  for (const auto& column : model.columns) column->validate(model);
}

}  // namespace ratesynth::model
