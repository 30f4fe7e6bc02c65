// Finds the columns that are kept beside the ids: those that are asked for, or all of a table's.

#include <set>

#include "input/columns/choice.hpp"

namespace ratesynth::input {
namespace {

/// Whether the last word of a name, as in `store_id` or `storeId`, is `word`.
bool ends_in_word(std::string_view name, std::string_view word) {
  if (!lower_case(name).ends_with(word)) return false;
  const std::string_view before = name.substr(0, name.size() - word.size());
  const auto is_lower = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  return before.empty() || contains("_-. ", before.substr(before.size() - 1)) ||
         (is_lower(before.back()) && !is_lower(name[before.size()]));
}

/// Keeps a column under its name without RecBole's type, which like the name may tell its kind.
void keep(size_t column, std::string name, std::optional<Kind> kind, Dialect& dialect) {
  if (name.empty()) name = fmt::format("column_{}", column + 1);
  std::string type = name.substr(std::min(name.rfind(':'), name.size()));
  if (!std::set<std::string>{":token", ":token_seq", ":float", ":float_seq"}.contains(type))
    type.clear();
  name.resize(std::max<size_t>(name.size() - type.size(), 1));
  const auto is_any_of = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](auto word) { return ends_in_word(name, word); });
  };
  if (!kind && type == ":float") kind = Kind::number;
  if (!kind && is_any_of({"title", "name", "description", "text"})) kind = Kind::category;
  if (!kind && type == ":token_seq") kind = Kind::set;
  if (!kind && (is_any_of({"id", "code"}) || (!type.empty() && !is_any_of({"age", "year"}))))
    kind = Kind::category;
  if (std::ranges::count(dialect.kept, name, &KeptColumn::name) > 0)
    fail("two of the columns to keep are called {}", shown(name));
  if (dialect.kept.size() == most_kept_columns)
    fail("there are more than {} columns to keep, which is the limit", most_kept_columns);
  dialect.kept_columns.push_back(column);
  dialect.kept.push_back({name, kind});
}

}  // namespace

void choose_kept(const ReadOptions& options, Dialect& dialect) {
  for (const auto& [wanted, kind] : options.keep_columns) {
    const size_t column = find_column("keep_columns", wanted, dialect);
    keep(column, std::string(dialect.name_of(column)), kind, dialect);
    const std::string& name = dialect.kept.back().name;
    if (name == rating_column.name || name == time_column.name)
      fail("{} cannot keep {}; {} does", option("keep_columns"), shown(name),
           option(name == rating_column.name ? "keep_ratings" : "keep_times"));
  }
}

int id_fit(std::string_view name, const ReadOptions& options) {
  const Meaning meaning = meaning_of(name);
  const Role role = options.subject == Subject::user_table ? Role::user : Role::item;
  if (!name.empty() && lower_case(name) == lower_case(options.id_name)) return 5;
  const bool is_same_thing = meaning.noun == meaning_of(options.id_name).noun ||
                             meaning.noun == "user" || meaning.noun == "item";
  if (meaning.role == role && meaning.fit >= Fit::plain && is_same_thing) return 4;
  if (lower_case(name) == "id") return 3;
  if (meaning.role == role && meaning.fit >= Fit::strong) return 2;
  return meaning.role == Role::other ? 0 : 1;
}

void choose_attributes(const ReadOptions& options, Dialect& dialect) {
  const auto fit = [&](size_t column) {
    return dialect.header.empty() ? 1 : id_fit(dialect.name_of(column), options);
  };
  dialect.user_column = 0;
  for (size_t column = 0; column < dialect.most_fields; ++column) {
    if (fit(column) > fit(dialect.user_column)) dialect.user_column = column;
  }
  // pandas writes an index of ids with no heading, as it does the numbers of the rows.
  if (fit(dialect.user_column) == 1) dialect.user_column = 0;

  std::vector<std::string> names = dialect.header;
  const std::vector<std::string> movielens =
      options.subject == Subject::user_table
          ? std::vector<std::string>{"", "gender", "age", "occupation:token", "zip_code"}
          : std::vector<std::string>{"", "title", "genres"};
  if (names.empty() && dialect.separator == "::" && dialect.most_fields == movielens.size())
    names = movielens;
  names.resize(dialect.most_fields);
  for (const Constant& partition : dialect.constants) names.push_back(partition.name);
  for (size_t column = 0; column < names.size(); ++column) {
    if (column != dialect.user_column && fit(column) > 0) keep(column, names[column], {}, dialect);
  }
  if (dialect.kept.empty()) fail("the table has no column beside its ids");
  dialect.item_column = dialect.width();
  dialect.constants.push_back({std::string(table_item), "0"});
}

}  // namespace ratesynth::input
