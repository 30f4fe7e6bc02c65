#include "store/formats/text/format.hpp"

#include <numeric>

namespace ratesynth::store {
namespace {

constexpr TextStyle csv_style{TextLine::entry, ',', "user,item",
                              [](const ColumnSpec& column) { return column.name; }};
constexpr TextStyle recbole_style{TextLine::entry, '\t', "user_id:token\titem_id:token",
                                  [](const ColumnSpec& column) { return column.name + ":float"; },
                                  true};
constexpr TextStyle adjacency_style{TextLine::items, ' '};
constexpr TextStyle sequences_style{
    TextLine::lists, ',', "user_id,sequence_item_ids", [](const ColumnSpec& column) {
      const bool is_plural = column == rating_column || column == time_column;
      return "sequence_" + column.name + (is_plural ? "s" : "");
    }};

template <const TextStyle& Style>
constexpr Format text_format(std::string_view name, std::string_view ending, ItemIds item_ids,
                             std::string_view reader) {
  return {
      .name = name,
      .ending = ending,
      .storage = Storage::text,
      .kinds = std::span(every_kind).first(Style.line == TextLine::items ? 0 : every_kind.size()),
      .item_ids = item_ids,
      .has_histories = Style.line == TextLine::lists,
      .reader = reader,
      .make_encoder = [](const ShardFile& file) { return make_text_encoder(file, Style); },
      .make_decoder = [](const ShardFile& file) { return make_text_decoder(file, Style); }};
}

constexpr std::string_view csv_reader =
    "import pandas; rows = pandas.concat(pandas.read_csv(file{}) for file in files)";

}  // namespace

constinit const Format csv_format =
    text_format<csv_style>("csv", "csv", ItemIds::on_request, csv_reader);
// RecBole joins the tokens to any .item file beside them, where a number would find another item.
constinit const Format recbole_format = text_format<recbole_style>(
    "recbole", "inter", ItemIds::always,
    "import pandas; rows = pandas.concat(pandas.read_table(file{}) for file in files)");
constinit const Format adjacency_format = text_format<adjacency_style>(
    "adjacency", "txt", ItemIds::never,
    "import fileinput as f; rows = [list(map(int, line.split())) for line in f.input(files, "
    "openhook=f.hook_compressed)]");
constinit const Format sequences_format =
    text_format<sequences_style>("sequences", "csv", ItemIds::never, csv_reader);

std::vector<ColumnSpec> TextStyle::columns(const DatasetPlan& plan) const {
  if (line == TextLine::lists) return ratings_and_times_first(plan.schema);
  std::vector<ColumnSpec> all = plan.schema.columns;
  if (orders_by_time && plan.schema.order && !plan.schema.has(time_column) &&
      plan.format_version >= 3) {
    all.push_back(time_column);
  }
  return all;
}

std::string TextStyle::header(const DatasetPlan& plan) const {
  if (user_and_item.empty()) return "";
  std::string names(user_and_item);
  for (const ColumnSpec& column : columns(plan)) names += separator + id_cell(heading(column));
  return names + '\n';
}

Events fillers_for(const UserBlock& block, const ShardFile& file,
                   std::span<const ColumnSpec> columns) {
  const auto is_filled = [&](const ColumnSpec& column) {
    return std::ranges::count(columns, column) > 0 && !file.plan.schema.has(column);
  };
  const Events& events = file.is_held_out ? block.held_out_events : block.events;
  Events fillers;
  if (is_filled(rating_column)) fillers.ratings().assign(events.size(), 1);
  if (!is_filled(time_column)) return fillers;
  Buffer<int64_t>& places = fillers.times();
  places.resize(events.size());
  for (int64_t user = 0; user < events.users(); ++user) {
    std::iota(places.begin() + events.offsets[user], places.begin() + events.offsets[user + 1],
              file.is_held_out ? block.events.length(user) : 0);
  }
  return fillers;
}

}  // namespace ratesynth::store
