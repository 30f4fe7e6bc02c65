#pragma once

#include <functional>

#include "input/dialects/dialect.hpp"

// Which columns hold the user, the item, the rating and the time, whatever the file's format.

namespace ratesynth::input {

enum class Role { user, item, rating, time, other, unknown };

/// How well a name fits its role. For ids: `title`, `movie_name`, `movie`, `movie_id`, `item_id`.
enum class Fit { loose, weak, plain, strong, exact };

/// What a column's name usually stands for, whatever its case, punctuation, table or RecBole type.
struct Meaning {
  Role role = Role::unknown;
  Fit fit = Fit::loose;
  /// What an id identifies, such as "movie", if the name says.
  std::string noun = {};
  /// Whether nothing had to be taken off, such as the table of `r.user_id`.
  bool is_whole = true;
  /// As `item_id_list` does.
  bool names_list = false;

  /// As a partition's name must be to fill a role: the folder `app=ios` holds no items.
  bool is_surely_id() const {
    return role <= Role::item && (fit >= Fit::strong || noun == "user" || noun == "item");
  }
};
Meaning meaning_of(std::string_view name);
/// Whether a name has anything of time in it, as `clicked_at` has.
bool hints_at_time(std::string_view name);

using Positions = std::vector<size_t>;

/// The first rows of a table, as evidence.
struct Sample {
  /// Empty for a typed table.
  Records rows;
  /// A cell for each row. A typed table reads the column only now.
  std::function<Texts(size_t column)> cells;
  /// Whether a column is worth a look for times, whatever its name.
  std::function<bool(size_t column)> may_hold_times = [](size_t) { return true; };
};
Sample sample_of(Records rows, const Dialect& dialect);

/// Sets the dialect's columns. Its header, constants, and usual and most fields are set already.
/// Without an option, a role is filled only by a clear candidate whose cells agree.
void choose_columns(const Sample& sample, const ReadOptions& options, Dialect& dialect);
// Parts of that.
void choose_by_position(const Sample& sample, const ReadOptions& options, Dialect& dialect);
void choose_times(const Sample& sample, const ReadOptions& options, Dialect& dialect);
void choose_kept(const ReadOptions& options, Dialect& dialect);
void choose_attributes(const ReadOptions& options, Dialect& dialect);
/// How well a name fits the ids of a table: 0 if not at all, and 1 if it could mean anything.
int id_fit(std::string_view name, const ReadOptions& options);

/// As in `Description`.
std::string example_of(const Sample& sample, const Dialect& dialect);

/// By their exact name, or else whatever its case, table or type.
Positions columns_called(const std::string& wanted, const Dialect& dialect);
/// The position that an option names, or gives as a number from 1.
size_t find_column(std::string_view option_name, const std::string& wanted, const Dialect& dialect);
/// Of these columns, those whose names leave them in the running for a role.
Positions candidates_for(Role role, Positions columns, const Dialect& dialect);
/// A line for each column, with its evidence and the option that `choose` makes of its name.
std::string listed_candidates(const Positions& columns, const Sample& sample,
                              const Dialect& dialect,
                              const std::function<std::string(const std::string&)>& choose);
/// How often a key comes again with the same value; -1 if one comes with another.
int64_t repeats_alike(const Texts& keys, const Texts& values);
/// Whether all ids are numbers, but for those that are missing.
bool are_numeric_ids(const Texts& ids);
/// Throws if the entries of lists are not plain ids, but bring a rating or the like along.
void check_listed_ids(const Texts& ids);
/// Tells the user to name the layout, or the columns.
std::string layout_hint();

template <class Split>
Texts entries_of(const Texts& lists, Split split) {
  Texts entries;
  for (const std::string_view list : lists)
    std::ranges::copy(split(list), std::back_inserter(entries));
  return entries;
}

}  // namespace ratesynth::input
