// Joins a table of attributes to a log.

#include "input/columns/cells.hpp"
#include "input/columns/kinds.hpp"
#include "input/errors.hpp"
#include "ratesynth/core/text.hpp"

namespace ratesynth::input {
namespace {

/// Collective. Gives each of `ids` its row of the table, or missing cells, and returns how many
/// have one. The ranks show their rows in turn, so that none holds them all.
int64_t join_rows(Collective& ranks, const ReadResult& table, const Vocabulary& ids,
                  Columns& joined) {
  const std::vector<ColumnSpec>& specs = table.reference.schema.columns;
  for (const ColumnSpec& spec : specs) {
    if (spec.has_labels()) joined.values<int32_t>(spec).assign(ids.size(), missing_category);
    if (!spec.has_labels()) joined.values<double>(spec).assign(ids.size(), missing_number);
  }
  int64_t found = 0;
  for (int64_t root = 0, next = 0; root < ranks.size(); ++root) {
    Vocabulary shown_ids = root == ranks.rank() ? table.user_ids : Vocabulary();
    share_from(ranks, shown_ids.bytes, static_cast<int>(root));
    share_from(ranks, shown_ids.offsets, static_cast<int>(root));
    std::vector<std::pair<int64_t, int64_t>> matches;
    for (int64_t row = 0; row < shown_ids.size(); ++row) {
      while (next < ids.size() && id_before(ids[next], shown_ids[row])) ++next;
      if (next < ids.size() && ids[next] == shown_ids[row]) matches.emplace_back(next, row);
    }
    found += std::ssize(matches);
    for (const ColumnSpec& spec : specs) {
      const auto fill = [&]<class T>(Buffer<T>& values) {
        Buffer<T> cells;
        if (root == ranks.rank()) append(cells, table.reference.events.values<T>(spec));
        share_from(ranks, cells, static_cast<int>(root));
        for (const auto& [place, row] : matches) values[place] = cells[row];
      };
      std::visit(fill, joined.column(spec));
    }
  }
  return found;
}

}  // namespace

void read_attributes(Collective& ranks, const AttributeTable& table, Subject subject,
                     const ReadOptions& options, ReadResult& result, Log& log) {
  const bool is_of_users = subject == Subject::user_table;
  const std::string name = table.path.string();
  const std::string_view noun = is_of_users ? "user" : "item";
  const Description& form = result.summary.first_file;
  const ReadOptions reading{.timeline = {.order = true, .repeats = true},
                            .time_column = "none",
                            .decimal_mark = options.decimal_mark,
                            .skip_missing_ids = options.skip_missing_ids,
                            .encoding = options.encoding,
                            .subject = subject,
                            .id_name = is_of_users ? form.user_name : form.item_name,
                            .grain_bytes = options.grain_bytes};
  ReadResult rows = table.columns != nullptr ? read_columns(ranks, name, *table.columns, reading)
                                             : read_ratings(ranks, {table.path}, reading, log);
  agree(ranks, [&] {
    for (int64_t row = 0; row < rows.user_ids.size(); ++row) {
      const int64_t count = rows.reference.events.length(row);
      if (count > 1)
        fail("{}: the id {} is repeated in {} rows; give each {} one row",
             rows.summary.first_file.form, shown(rows.user_ids[row]), count, noun);
    }
  });

  Reference& reference = result.reference;
  const Vocabulary& ids = is_of_users ? result.user_ids : reference.item_ids;
  Columns& columns = is_of_users ? reference.user_attributes : reference.item_attributes;
  int64_t found = join_rows(ranks, rows, ids, columns);
  if (is_of_users) found = reduce(ranks, found);
  const int64_t all = is_of_users ? reference.total_users : ids.size();
  if (found == 0) {
    fail(
        "{}: none of these ids matches any of the log's {}s; name their column as the log does, or "
        "put it first",
        rows.summary.first_file.form, noun);
  }
  auto& specs = is_of_users ? reference.schema.user_columns : reference.schema.item_columns;
  specs = std::move(rows.reference.schema.columns);
  for (ColumnSpec& spec : specs) make_whole(ranks, spec, columns);
  log.note(rows.summary.first_file.form + "; " + kept_words(specs));
  for (const std::string& warning : rows.summary.warnings) log.warn(warning);
  const std::string matched =
      fmt::format("{} has {} of the log's {}, and {} that the log lacks", name, with_commas(found),
                  counted(all, noun), counted(rows.reference.total_users - found, "row"));
  2 * found < all ? log.warn(matched) : log.note(matched);
}

}  // namespace ratesynth::input
