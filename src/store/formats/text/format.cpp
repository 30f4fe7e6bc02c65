#include "store/formats/text/format.hpp"

#include <numeric>

namespace ratesynth::store {
namespace {

std::string recbole_heading(const ColumnSpec& column) {
  if (!column.has_labels()) return column.name + ":float";
  return column.name + (column.kind == Kind::set ? ":token_seq" : ":token");
}

/// RecBole joins its three files, so they share their names.
std::vector<std::string> recbole_names(const Schema& schema, Table table) {
  std::vector<std::string> taken{"user_id", "item_id"};
  for (const Table turn : {Table::training, Table::users}) {
    if (std::max(turn, Table::held_out) >= table) break;
    std::ranges::copy(names_beside(taken, columns_in(schema, turn), ':'),
                      std::back_inserter(taken));
    taken.insert(taken.end(), {rating_column.name, time_column.name});
  }
  return names_beside(taken, columns_in(schema, table), ':');
}

constexpr TextStyle csv_style{TextLine::entry, ',', "user", "item",
                              [](const ColumnSpec& column) { return column.name; }};
constexpr TextStyle recbole_style{
    TextLine::entry, '\t', "user_id:token", "item_id:token", recbole_heading, true, true};
constexpr TextStyle adjacency_style{TextLine::items, ' '};
constexpr TextStyle sequences_style{
    TextLine::lists, ',', "user_id", "sequence_item_ids", [](const ColumnSpec& column) {
      const bool is_plural = column == rating_column || column == time_column;
      return "sequence_" + column.name + (is_plural ? "s" : "");
    }};

template <const TextStyle& Style>
constexpr Format text_format(std::string_view name, std::string_view ending, ItemIds item_ids,
                             std::string_view reader) {
  // A list has no place for a missing cell or for text.
  const size_t kinds = Style.line == TextLine::entry   ? every_kind.size()
                       : Style.line == TextLine::lists ? 3
                                                       : 0;
  return {.name = name,
          .ending = ending,
          .users_ending = Style.has_token_lists ? "user" : ending,
          .items_ending = Style.has_token_lists ? "item" : ending,
          .storage = Storage::text,
          .kinds = std::span(every_kind).first(kinds),
          .stored_names = Style.has_token_lists ? recbole_names : names_beside_keys,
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

std::vector<ColumnSpec> TextStyle::columns(const ShardFile& file) const {
  const DatasetPlan& plan = file.plan;
  if (file.has_attributes()) return file.columns();
  if (line == TextLine::lists) return ratings_and_times_first(plan.schema);
  std::vector<ColumnSpec> all = plan.schema.columns;
  if (orders_by_time && plan.schema.order && !plan.schema.has(time_column) &&
      plan.format_version >= 3) {
    all.push_back(time_column);
  }
  return all;
}

std::string TextStyle::header(const ShardFile& file) const {
  if (user.empty()) return "";
  std::string names(file.table == Table::items ? item : user);
  if (!file.has_attributes()) names += separator + std::string(item);
  const auto stored = file.plan.format->stored_names(file.plan.schema, file.table);
  for (const ColumnSpec& column : columns(file)) {
    const size_t place = std::ranges::find(file.columns(), column) - file.columns().begin();
    const std::string& name = place < stored.size() ? stored[place] : column.name;
    names += separator + id_cell(heading({name, column.kind}));
  }
  return names + '\n';
}

LabelCells::LabelCells(const ColumnSpec& column, const TextStyle& style) {
  constexpr std::string_view no_break_space = "\u00a0";
  const bool is_token_list = column.kind == Kind::set && style.has_token_lists;
  for (const std::string& label : column.labels) {
    std::string text;
    for (const char letter : label) {
      if (is_token_list && letter == ' ') {
        text += no_break_space;
      } else {
        text += is_token_list && letter == member_separator ? ' ' : letter;
      }
    }
    while (!codes_.emplace(id_cell(text), cells_.size() - 1).second) text += no_break_space;
    longest_ = std::max(longest_, std::ssize(cells_.emplace_back(id_cell(text))));
  }
}

int32_t LabelCells::code_of(const std::string& cell) const {
  const auto found = codes_.find(cell);
  require(found != codes_.end(), "it has a category that its column lacks");
  return found->second;
}

TextColumns::TextColumns(const ShardFile& file, const TextStyle& style)
    : specs(style.columns(file)), longest_line(2 * longest_number + file.item_names.longest()) {
  for (const ColumnSpec& column : specs)
    longest_line += longest_number + labels.emplace_back(column, style).longest();
}

Events fillers_for(const UserBlock& block, const ShardFile& file,
                   std::span<const ColumnSpec> columns) {
  const auto is_filled = [&](const ColumnSpec& column) {
    return std::ranges::count(columns, column) > 0 && !file.plan.schema.has(column);
  };
  const Events& events = file.is_held_out() ? block.held_out_events : block.events;
  Events fillers;
  if (is_filled(rating_column)) fillers.ratings().assign(events.size(), 1);
  if (!is_filled(time_column)) return fillers;
  Buffer<int64_t>& places = fillers.times();
  places.resize(events.size());
  for (int64_t user = 0; user < events.users(); ++user) {
    std::iota(places.begin() + events.offsets[user], places.begin() + events.offsets[user + 1],
              file.is_held_out() ? block.events.length(user) : 0);
  }
  return fillers;
}

}  // namespace ratesynth::store
