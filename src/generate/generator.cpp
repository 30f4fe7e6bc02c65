#include "ratesynth/generate/generator.hpp"

#include <fmt/format.h>

#include "generate/stages.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/model/method.hpp"

namespace ratesynth::generate {

constexpr int64_t users_in_cache = 2048;

struct Generator::Stages {
  const model::Model& model;
  GeneratorOptions options;
  int32_t item_count = generate::item_count(model, options);
  ProfileSampler profiles{model, options.seed};
  /// Built at first use, since planning only counts.
  std::unique_ptr<model::ItemSampler> items = {};
  std::optional<NewItems> new_items = {};
  sampling::UserKeys variant_keys = {};
  Splitter splitter{options};
};

int32_t item_count(const model::Model& model, const GeneratorOptions& options) {
  if (options.items > 0) {
    require(options.items >= model.items(),
            fmt::format("{} is too few: the model has {}, and they all keep their place",
                        option("items", std::to_string(options.items)),
                        counted(model.items(), "real item")));
    return options.items;
  }
  const int32_t catalog_scale = options.catalog_scale;
  const int64_t items = int64_t{model.items()} * catalog_scale;
  if (items <= int32_limit) return static_cast<int32_t>(items);
  throw Error(
      fmt::format("{} gives {} items, past the limit of {} (2^31 - 1); this model allows {}",
                  option("catalog_scale", std::to_string(catalog_scale)), with_commas(items),
                  with_commas(int32_limit), int32_limit / model.items()));
}

Generator::Generator(const model::Model& model, const GeneratorOptions& options)
    : stages_(new Stages{model, options}) {}

Generator::~Generator() = default;

void Generator::build_tables(const NodeTables& node) {
  const model::Model& model = stages_->model;
  stages_->items = model.tastes->make_sampler(model, stages_->options.seed, node);
}

void Generator::generate(Range users, UserBlock& block) {
  const model::Model& model = stages_->model;
  const GeneratorOptions& options = stages_->options;
  if (!stages_->items) build_tables({});
  if (options.items > model.items() && !stages_->new_items)
    stages_->new_items.emplace(model, options);

  stages_->profiles.draw(users, block);
  block.rows.item_count = stages_->item_count;
  block.held_out.item_count = options.splits() ? stages_->item_count : 0;
  block.held_out.clear();
  block.held_out_events.clear();
  if (!model.timeline().order) block.events.clear();
  const auto resize = [&](int64_t slack) {
    block.rows.items.resize(block.rows.size() + slack);
    block.rows.values.resize(model.has_ratings() ? block.rows.items.size() : 0);
  };
  resize(model::row_slack);
  stages_->items->fill(block);
  if (stages_->new_items) stages_->new_items->bring_in(block);
  if (options.catalog_scale > 1) {
    stages_->variant_keys.derive(options.seed, Purpose("variants"), users);
    choose_variants(stages_->variant_keys, options.catalog_scale, block.rows);
    copy_variants(block.rows, options.catalog_scale, block.events);
  }
  resize(0);
  if (!options.splits()) return;
  model.timeline().order ? stages_->splitter.split_events(block) : stages_->splitter.split(block);
}

InteractionCounts Generator::count(Range users) {
  const model::Model& model = stages_->model;
  const GeneratorOptions& options = stages_->options;
  // What is held out then depends on the items or the times.
  const bool must_generate = (model.timeline().repeats && options.splits()) || options.test_after;
  const int64_t step = must_generate ? block_users(model) : users_in_cache;
  InteractionCounts counts;
  UserBlock block;
  for (int64_t first = users.begin; first < users.end; first += step) {
    const Range some = overlap({first, first + step}, users);
    if (must_generate) {
      generate(some, block);
      counts.add(block);
      continue;
    }
    stages_->profiles.draw(some, block);
    if (options.splits())
      stages_->splitter.draw_counts(first, block.rows.offsets, block.held_out.offsets);
    const int64_t held_out = block.held_out.size();
    counts.training += block.rows.size() - held_out;
    counts.held_out += held_out;
    if (!model.timeline().order) continue;
    counts.training_events += model.tastes->count_events(model, options.seed, block) - held_out;
    counts.held_out_events += held_out;
  }
  return counts;
}

int64_t Generator::count_interactions(Range users) {
  int64_t interactions = 0;
  UserBlock block;
  for (int64_t first = users.begin; first < users.end; first += users_in_cache) {
    stages_->profiles.draw(overlap({first, first + users_in_cache}, users), block);
    interactions += block.rows.size();
  }
  return interactions;
}

Interactions generate_rows(const model::Model& model, const GeneratorOptions& options,
                           Range users) {
  UserBlock block;
  Generator(model, options).generate(users, block);
  return std::move(block.rows);
}

}  // namespace ratesynth::generate
