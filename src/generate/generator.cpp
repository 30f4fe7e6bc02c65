#include "ratesynth/generate/generator.hpp"

#include "generate/catalogue.hpp"
#include "generate/period.hpp"
#include "generate/stages.hpp"
#include "ratesynth/model/column_model.hpp"

namespace ratesynth::generate {

constexpr int64_t users_in_cache = 2048;

struct Generator::Stages {
  const model::Model& model;
  GeneratorOptions options;
  Schema schema = model.schema();
  int32_t item_count = generate::item_count(model, options);
  ProfileSampler profiles{model, options};
  // These two are built at first use, since planning only counts.
  std::unique_ptr<model::ItemSampler> items = {};
  std::optional<Catalogue> catalogue = {};
  Splitter splitter{options};
  std::optional<Period> period = {};
  UserBlock block = {};

  /// With the model's own items and times, and `row_slack`.
  void draw(Range users, UserBlock& drawn) {
    profiles.draw(users, drawn);
    drawn.rows.item_count = item_count;
    if (!schema.order) drawn.events.clear();
    resize_rows(drawn, model::row_slack);
    items->fill(drawn);
  }
  void resize_rows(UserBlock& drawn, int64_t slack) const {
    drawn.rows.items.resize(drawn.rows.size() + slack);
    drawn.rows.values.resize(model.has_ratings() ? drawn.rows.items.size() : 0);
  }
};

Generator::Generator(const model::Model& model, const GeneratorOptions& options)
    : stages_(new Stages{model, options}) {
  if (options.period) stages_->period.emplace(model, options);
}

Generator::~Generator() = default;

void Generator::build_tables(const NodeTables& node) {
  const model::Model& model = stages_->model;
  stages_->items = make_sampler(model, stages_->options.seed, node);
}

void Generator::generate(Range users, UserBlock& block) {
  const model::Model& model = stages_->model;
  const GeneratorOptions& options = stages_->options;
  if (!stages_->items) build_tables({});
  std::optional<Period>& period = stages_->period;
  if (!stages_->catalogue)
    stages_->catalogue.emplace(model, period ? period->first_catalogue() : options);

  block.held_out.item_count = options.splits() ? stages_->item_count : 0;
  block.held_out.clear();
  block.held_out_events.clear();
  if (period) {
    period->fill(users, std::bind_front(&Stages::draw, stages_.get()), block);
    stages_->resize_rows(block, model::row_slack);
  } else {
    stages_->draw(users, block);
  }
  stages_->catalogue->spread(block);
  stages_->resize_rows(block, 0);
  if (period) period->renew_items(block);
  if (!options.splits()) return;
  stages_->schema.order ? stages_->splitter.split_events(block) : stages_->splitter.split(block);
}

void Generator::for_each_block(Range users, const TakeBlock& take) {
  const int64_t step = block_users(stages_->model);
  for (int64_t first = users.begin; first < users.end; first += step) {
    generate(overlap({first, first + step}, users), stages_->block);
    take(stages_->block);
  }
}

InteractionCounts Generator::count(Range users) {
  const model::Model& model = stages_->model;
  const GeneratorOptions& options = stages_->options;
  const Schema& schema = stages_->schema;
  InteractionCounts counts;
  if ((schema.repeats && options.splits()) || options.test_after || options.period) {
    for_each_block(users, [&](const UserBlock& block) { counts.add(block); });
    return counts;
  }
  UserBlock& block = stages_->block;
  for (int64_t first = users.begin; first < users.end; first += users_in_cache) {
    stages_->profiles.draw(overlap({first, first + users_in_cache}, users), block);
    if (options.splits())
      stages_->splitter.draw_counts(first, block.rows.offsets, block.held_out.offsets);
    const int64_t held_out = block.held_out.size();
    counts.training += block.rows.size() - held_out;
    counts.held_out += held_out;
    if (!schema.order) continue;
    counts.training_events += count_events(model, options.seed, block) - held_out;
    counts.held_out_events += held_out;
  }
  return counts;
}

ItemTable Generator::item_table() const {
  const model::Model& model = stages_->model;
  if (stages_->schema.item_columns.empty()) return {};
  const model::OriginOf origin_of = origins(model, stages_->options);
  ItemTable table;
  for (const auto& column : model.columns) {
    if (!table.rows) table = column->item_table(model, stages_->options.seed, origin_of);
  }
  return table;
}

Interactions generate_rows(const model::Model& model, const GeneratorOptions& options,
                           Range users) {
  UserBlock block;
  Generator(model, options).generate(users, block);
  return std::move(block.rows);
}

}  // namespace ratesynth::generate
