#include <fmt/format.h>

#include <deque>
#include <unordered_map>

#include "ratesynth/pipeline/fit.hpp"
#include "ratesynth/store/dataset_reader.hpp"

namespace ratesynth::pipeline {
namespace {

/// Collective. Rank 0 decides, so that all take the same path.
bool is_dataset_folder(const std::vector<std::filesystem::path>& paths, Collective& ranks) {
  std::error_code ignored;
  const bool found = ranks.rank() == 0 && paths.size() == 1 &&
                     std::filesystem::exists(paths[0] / "manifest.json", ignored);
  return reduce(ranks, found ? 1 : 0) > 0;
}

/// Some users of a generated dataset, as a row each with lists of items and of the chosen columns.
class DatasetTable final : public ColumnTable {
 public:
  DatasetTable(const store::DatasetReader& dataset, const store::ItemNames& names, Range users,
               Schema schema)
      : dataset_(dataset), names_(names), schema_(std::move(schema)) {
    // The reader takes its sample from the first part, which is small so that this costs little.
    const int64_t middle = std::min(users.begin + 300, users.end);
    parts_ = {Range{users.begin, middle}, Range{middle, users.end}};
  }

  std::vector<Heading> headings() const override {
    std::vector<Heading> all{{"user"}, {"item"}};
    for (const ColumnSpec& column : schema_.columns)
      all.push_back({column.name, column.kind == Kind::time});
    return all;
  }
  std::vector<int64_t> part_rows() const override { return {parts_[0].size(), parts_[1].size()}; }

  void read(size_t part, std::span<const size_t> columns, const TakeBatch& take) override {
    int64_t next_user = parts_[part].begin;
    const auto offer = [&](const Events& block) {
      std::vector<int64_t> users(block.users());
      for (int64_t& user : users) user = next_user++;
      std::vector<int64_t> items(block.size());
      for (int64_t at = 0; at < block.size(); ++at) items[at] = position_of(block.items[at]);
      std::vector<Column> all{{users},
                              {.integers = items, .texts = &ids_, .list_offsets = block.offsets}};
      std::deque<std::vector<double>> reals;
      std::deque<std::vector<int64_t>> integers;
      std::deque<Vocabulary> labels;
      for (const ColumnSpec& spec : schema_.columns) {
        Column& column =
            all.emplace_back(Column{.list_offsets = block.offsets,
                                    .unit_ns = spec.kind == Kind::time ? 1'000'000'000 : 0,
                                    .were_floats = spec.kind == Kind::real});
        const auto copy = [&]<class T>(std::span<const T> values) {
          if constexpr (std::is_floating_point_v<T>) {
            column.reals = reals.emplace_back(values.begin(), values.end());
          } else {
            column.integers = integers.emplace_back(values.begin(), values.end());
          }
        };
        std::visit(copy, block.columns.view(spec));
        if (spec.has_labels()) column.texts = &labels.emplace_back();
        for (const std::string& label : spec.labels) labels.back().push_back(label);
      }
      std::vector<Column> batch;
      for (const size_t column : columns) batch.push_back(all[column]);
      take(batch);
    };
    if (schema_.order) return dataset_.read_events(parts_[part], offer);
    dataset_.read(parts_[part], [&](const Interactions& rows) {
      offer({rows.offsets, rows.items, {{rating_column.name, rows.values}}});
    });
  }

 private:
  /// A grown catalogue can have far more items than the dataset has rows, so only those met are
  /// named.
  int64_t position_of(int32_t item) {
    const auto [entry, is_new] = positions_.try_emplace(item, ids_.size());
    if (is_new) {
      std::string name(names_.longest(), ' ');
      ids_.push_back({name.data(), names_.put(item, name.data())});
    }
    return entry->second;
  }

  const store::DatasetReader& dataset_;
  const store::ItemNames& names_;
  Schema schema_;
  std::array<Range, 2> parts_;
  Vocabulary ids_;
  std::unordered_map<int32_t, int64_t> positions_;
};

input::ReadResult read_dataset(const std::filesystem::path& folder,
                               const input::ReadOptions& options, Collective& ranks) {
  // Nodes may see different datasets under one name.
  input::list_files(ranks, {folder / "manifest.json"});
  std::unique_ptr<store::DatasetReader> dataset;
  Vocabulary ids;
  agree(ranks, [&] {
    dataset = std::make_unique<store::DatasetReader>(folder);
    ids = dataset->item_ids();
    const store::DatasetPlan& plan = dataset->manifest().plan;
    const auto check = [&](bool is_lacking, const std::string& name, std::string_view what) {
      require(!is_lacking, fmt::format("{}: {} needs {}, but this dataset has none",
                                       folder.string(), name, what));
    };
    check(options.needs_ratings() && !plan.schema.has(rating_column), options.rating_option(),
          "ratings");
    check(options.timeline.times && !plan.schema.has(time_column), option("keep_times"), "times");
    check(options.timeline.order && !plan.schema.order, options.order_option(), "order");
  });
  const Range all = dataset->manifest().plan.all_users();
  const Range share = even_share(all.size(), ranks.size(), ranks.rank());
  const Range mine{all.begin + share.begin, all.begin + share.end};
  // The names as they are outside a text file, whatever the shards hold.
  store::DatasetPlan naming = dataset->manifest().plan;
  naming.item_ids = true;
  naming.format = store::formats().front();
  const store::ItemNames names(naming, ids);
  Schema schema = naming.schema;
  schema.order = options.timeline.order;
  std::erase_if(schema.columns, [&](const ColumnSpec& column) {
    return column == time_column ? !options.timeline.times
                                 : column != rating_column && !schema.order;
  });
  DatasetTable table(*dataset, names, mine, schema);
  input::ReadResult result = input::read_table(
      ranks, folder.string(), table,
      {.threshold = options.threshold,
       .keep_ratings = options.keep_ratings,
       .timeline = options.timeline,
       .keep_columns = options.keep_columns,
       .columns = schema.has(rating_column) ? std::vector<std::string>{"1", "2", "3"}
                                            : std::vector<std::string>{"1", "2"},
       .time_column = schema.order && !options.timeline.times ? "none" : ""});
  result.summary.first_file.form = folder.string() + ": a generated dataset";
  result.summary.first_file.example.clear();
  return result;
}

}  // namespace

std::vector<std::filesystem::path> Source::all_paths() const {
  std::vector<std::filesystem::path> all = paths;
  for (const auto& attributes : {user_table, item_table}) {
    if (attributes && attributes->columns == nullptr) all.push_back(attributes->path);
  }
  return all;
}

Reference load_reference(Collective& ranks, const Source& source, Log& log) {
  log.phase("read");
  // A mistyped name must not wait for a long log.
  const std::vector<std::filesystem::path> paths = source.all_paths();
  for (size_t at = source.paths.size(); at < paths.size(); ++at)
    input::list_files(ranks, {paths[at]});
  input::ReadResult result =
      source.table != nullptr
          ? input::read_columns(ranks, source.paths[0].string(), *source.table, source.reading)
      : is_dataset_folder(source.paths, ranks)
          ? read_dataset(source.paths[0], source.reading, ranks)
          : input::read_ratings(ranks, source.paths, source.reading, log);
  input::report(result, source.reading, log);
  for (const auto& [table, subject] : {std::pair(source.user_table, input::Subject::user_table),
                                       {source.item_table, input::Subject::item_table}}) {
    if (table) input::read_attributes(ranks, *table, subject, source.reading, result, log);
  }
  return std::move(result.reference);
}

}  // namespace ratesynth::pipeline
