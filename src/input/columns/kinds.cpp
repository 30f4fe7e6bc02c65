#include "input/columns/kinds.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "input/columns/cells.hpp"
#include "input/errors.hpp"
#include "input/sources/text_window.hpp"

namespace ratesynth::input {
namespace {

Readings amount_in(std::string_view cell) {
  for (const std::string_view sign : {"$", "€", "£", "¥"}) {
    if (cell.starts_with(sign)) cell.remove_prefix(sign.size());
    if (cell.ends_with(sign)) cell.remove_suffix(sign.size());
  }
  return readings_of(cell);
}

/// As a number it would lose digits.
bool is_code(std::string_view cell) {
  return is_numeral(cell) && (cell.size() > 15 || (cell.size() > 1 && cell[0] == '0'));
}

/// A number for each cell, or nothing if the column is no column of numbers.
std::vector<double> numbers_in(const KeptColumn& column, const Texts& cells,
                               const CellContext& context) {
  if (column.kind.value_or(Kind::number) != Kind::number) return {};
  Texts words;
  int64_t numbers = 0;
  int marks = 0;
  for (const std::string_view cell : cells) {
    if (!column.kind && is_code(cell)) return {};
    const Readings readings = amount_in(cell);
    marks |= !readings.with_comma == !readings.with_point ? 0 : readings.with_point ? 1 : 2;
    if (readings.either()) ++numbers;
    if (!readings.either() && !is_not_available(cell)) words.push_back(cell);
  }
  if (!column.kind && numbers <= 10 * std::ssize(words)) return {};
  if (!words.empty()) {
    const Subject subject = context.options.subject;
    const std::string cause = fmt::format("{}: {} among the numbers of {} is none", context.name,
                                          shown(words[0]), shown(column.name));
    // Tables have no option to settle it. Real items keep their text, and users' cells are only
    // drawn from.
    if (!column.kind && subject == Subject::item_table) return {};
    if (column.kind || subject != Subject::user_table)
      fail("{}; empty that cell{}", cause,
           subject == Subject::log ? ", or pass " + option("keep_columns", "NAME:category") : "");
    context.warnings.push_back(cause + ", and such cells count as missing");
  }
  std::optional<char> mark = context.options.decimal_mark;
  if (!mark && (marks == 1 || marks == 2)) mark = marks == 1 ? '.' : ',';
  std::vector<double> values;
  for (const std::string_view cell : cells) {
    const Readings readings = amount_in(cell);
    if (readings.disagree() && !mark && (!context.trusts_points || contains(cell, ","))) {
      fail("{}: {} in {} could be {} or {}; pass {} or {}", context.name, shown(cell),
           shown(column.name), readings.with_point.value_or(0), readings.with_comma.value_or(0),
           option("decimal", "point"), option("decimal", "comma"));
    }
    const auto value = readings.disagree() && mark == ',' ? readings.with_comma : readings.either();
    // Adding 0 turns -0 into it.
    values.push_back(value ? *value + 0 : missing_number);
  }
  return values;
}

/// The mark between the members of the cells, if they are sets.
std::optional<char> member_mark_in(const KeptColumn& column, const Texts& cells) {
  if (column.kind) return column.kind == Kind::set ? std::optional(' ') : std::nullopt;
  const auto is_list = [](std::string_view cell) { return within_brackets(cell).has_value(); };
  if (2 * std::ranges::count_if(cells, is_list) >= std::ssize(cells)) return ',';
  for (const char mark : {member_separator, ';', ','}) {
    std::unordered_set<std::string_view> members;
    size_t lists = 0;
    for (const std::string_view cell : cells) {
      if (cell.find(mark) == cell.npos) continue;
      ++lists;
      for (const std::string_view member : list_entries(cell, mark)) members.insert(member);
    }
    // The parts of "Austin, TX" do not recur as genres do.
    if (4 * lists >= cells.size() && (mark == member_separator || members.size() < lists))
      return mark;
  }
  return std::nullopt;
}

}  // namespace

ColumnSpec interpret_cells(const KeptColumn& column, const Vocabulary& cells,
                           const CellContext& context, Columns& columns) {
  Texts texts;
  for (int64_t at = 0; at < cells.size(); ++at) texts.push_back(cells[at]);
  if (!std::ranges::all_of(texts, is_utf8))
    fail("{}: {} holds bytes that are not UTF-8", context.name, shown(column.name));
  ColumnSpec spec{column.name, Kind::category};
  Buffer<int32_t> positions = std::move(columns.values<int32_t>(spec));
  if (const std::vector<double> numbers = numbers_in(column, texts, context); !numbers.empty()) {
    auto& values = columns[spec.name].emplace<Buffer<double>>();
    for (const int32_t position : positions) values.push_back(numbers[position]);
    return {spec.name, Kind::number};
  }

  const auto mark = context.options.is_table() ? member_mark_in(column, texts) : std::nullopt;
  if (mark) spec.kind = Kind::set;
  std::unordered_map<std::string, int32_t> codes{{"", missing_category}, {"\\N", missing_category}};
  std::vector<int32_t> code_of_cell;
  for (const std::string_view cell : texts) {
    std::string label(cell);
    if (mark || cell.ends_with(std::string{entry_end, ']'})) {
      Texts members = list_entries(cell, mark.value_or(any_mark));
      std::erase(members, "");
      label = fmt::to_string(fmt::join(members, std::string{member_separator}));
    }
    const auto [place, is_new] = codes.try_emplace(label, spec.labels.size());
    if (is_new) spec.labels.push_back(label);
    code_of_cell.push_back(place->second);
  }
  for (int32_t& position : positions) position = code_of_cell[position];
  columns[spec.name] = std::move(positions);
  return spec;
}

void make_whole(Collective& ranks, ColumnSpec& spec, Columns& columns) {
  if (spec.kind != Kind::number) return;
  const Buffer<double>& numbers = columns.values<double>(spec);
  const auto is_whole = [](double x) { return x == std::floor(x) && std::abs(x) < 0x1p53; };
  if (reduce(ranks, std::ranges::all_of(numbers, is_whole) ? 0 : 1) > 0) return;
  columns[spec.name] = Buffer<int64_t>(numbers.begin(), numbers.end());
  spec.kind = Kind::whole;
}

std::string kept_words(std::span<const ColumnSpec> columns) {
  std::vector<std::string> words;
  for (const ColumnSpec& spec : columns) {
    const char* kind = spec.kind == Kind::set ? "sets"
                       : spec.has_labels()    ? "categories"
                                              : "numbers";
    words.push_back(fmt::format("{} as {}", shown(spec.name), kind));
  }
  return fmt::to_string(fmt::join(words, ", "));
}

}  // namespace ratesynth::input
