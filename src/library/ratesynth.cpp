#include "ratesynth/library/ratesynth.hpp"

#include <fmt/format.h>

#include "ratesynth/flags/named_options.hpp"
#include "ratesynth/pipeline/fit.hpp"
#include "ratesynth/pipeline/user_source.hpp"
#include "ratesynth/store/hdf5_library.hpp"
#include "ratesynth/store/model_file.hpp"

namespace ratesynth {
namespace {

template <class Work>
auto with_standard_errors(Work work) {
  try {
    return work();
  } catch (const Error& error) {
    const std::string message = spell_options(error.what(), flags::as_keyword);
    if (error.kind() == ErrorKind::usage || !error.concerned_option().empty()) {
      throw std::invalid_argument(message);
    }
    throw std::runtime_error(message);
  }
}

void check_within(int64_t start, int64_t stop, int64_t rows) {
  if (start >= 0 && start <= stop && stop <= rows) return;
  throw std::out_of_range(fmt::format("rows {} to {} are not within 0 to {}", start, stop, rows));
}

std::map<std::string, ColumnSpan> spans_of(const Columns& columns,
                                           std::span<const ColumnSpec> specs) {
  std::map<std::string, ColumnSpan> spans;
  for (const ColumnSpec& spec : specs) spans[spec.name] = columns.view(spec);
  return spans;
}

Rows rows_of(const store::DatasetPlan& plan, const UserBlock& made, BlockPart part) {
  Rows rows;
  if (!plan.has(part)) return rows;
  const std::vector<ColumnSpec> columns = plan.columns_of(part);
  const Entries entries = made.entries(part, columns);
  rows.offsets = entries.offsets;
  rows.items = entries.items;
  rows.users = entries.owners;
  for (size_t place = 0; place < columns.size(); ++place) {
    const ColumnView& values = rows.columns[columns[place].name] = entries.columns[place];
    if (columns[place] == rating_column) rows.ratings = std::get<0>(values);
    if (columns[place] == time_column) rows.times = std::get<1>(values);
  }
  return rows;
}

}  // namespace

struct Model::State : model::Model {};

Model::Model(const std::filesystem::path& file) {
  store::silence_hdf5();
  state_ = std::make_shared<State>(
      State{with_standard_errors([&] { return store::read_model(file, pipeline::registry()); })});
}

Model Model::fit(const std::vector<std::filesystem::path>& ratings,
                 const std::map<std::string, std::string>& options) {
  store::silence_hdf5();
  Model fitted;
  with_standard_errors([&] {
    pipeline::FitRequest request = flags::fit_request("ratings", options);
    request.source.paths = ratings;
    SingleRank alone;
    Log silent;
    fitted.state_ = std::make_shared<State>(State{pipeline::fit(alone, request, silent)});
  });
  return fitted;
}

void Model::save(const std::filesystem::path& file, bool overwrite) const {
  with_standard_errors([&] { store::write_model(file, *state_, overwrite); });
}

int32_t Model::items() const { return state_->items(); }

std::string_view Model::item_id(int32_t item) const {
  if (item < 0 || item >= items()) {
    throw std::out_of_range(fmt::format("item {} is not one of {} real items", item, items()));
  }
  return state_->item_ids[item];
}

struct Users::State {
  State(std::shared_ptr<const model::Model> fitted, const pipeline::DatasetRequest& request)
      : model(std::move(fitted)), source(pipeline::drawn_users(model, request, silent)) {}
  Log silent;
  std::shared_ptr<const model::Model> model;
  pipeline::UserSource source;
  const store::DatasetPlan& plan = source.plan;
  generate::Generator generator{*model, pipeline::generator_options(plan)};
  UserBlock block = {};
  ItemTable item_table = generator.item_table();
  Columns item_rows = {};
  std::array<store::EventStream, 2> streams = {};
  UserBlock by_time = {};
};

Users::Users(const Model& model, const std::map<std::string, std::string>& options) {
  with_standard_errors(
      [&] { state_ = std::make_unique<State>(model.state_, flags::dataset_request(options)); });
}

Users::Users(Users&&) noexcept = default;
Users& Users::operator=(Users&&) noexcept = default;
Users::~Users() = default;

int64_t Users::size() const { return state_->plan.users; }
int32_t Users::items() const { return state_->plan.items; }

Block Users::fill(int64_t start, int64_t stop) {
  const store::DatasetPlan& plan = state_->plan;
  check_within(start, stop, plan.users);
  UserBlock& made = state_->block;
  with_standard_errors([&] {
    require(!plan.by_time, "with " + option("sort", "time") + ", read by next_events");
    const Range users{plan.first_user + start, plan.first_user + stop};
    pipeline::check_room(users.size(), generate::entries_for_each_user(*state_->model));
    users.empty() ? void(made = {}) : state_->generator.generate(users, made);
  });
  const auto view = [&](BlockPart part) { return rows_of(plan, made, part); };
  return {view({false, false}), view({false, true}), view({true, false}), view({true, true}),
          spans_of(made.attributes, plan.schema.user_columns)};
}

std::map<std::string, ColumnSpan> Users::item_attributes(int32_t start, int32_t stop) {
  check_within(start, stop, items());
  if (state_->item_table.rows) state_->item_rows = state_->item_table.rows({start, stop});
  return spans_of(state_->item_rows, state_->item_table.columns);
}

Rows Users::next_events(bool held_out) {
  store::EventStream& next = state_->streams[held_out];
  Events& events = held_out ? state_->by_time.held_out_events : state_->by_time.events;
  with_standard_errors([&] {
    if (!next) next = pipeline::events_by_time(state_->source, held_out, state_->silent);
    if (!next(events)) events.clear();
  });
  return rows_of(state_->plan, state_->by_time, {true, held_out});
}

std::span<const std::string> Users::labels(Scope scope, std::string_view name) const {
  const Schema& schema = state_->plan.schema;
  const std::array columns{&schema.columns, &schema.user_columns,
                           &std::as_const(state_->item_table.columns)};
  for (const ColumnSpec& column : *columns.at(static_cast<size_t>(scope))) {
    if (column.name == name && column.has_labels()) return column.labels;
  }
  throw std::out_of_range(fmt::format("there is no category {:?}", name));
}

}  // namespace ratesynth
