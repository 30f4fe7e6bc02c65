#include "input/sources/sources.hpp"

namespace ratesynth::input {
namespace {

/// Throws a `UsageError` for options that no input could satisfy.
void check_options(const ReadOptions& options) {
  const auto refuse_if = [](bool is_wrong, const std::string& cause) {
    if (is_wrong) throw UsageError(cause);
  };
  const Timeline& timeline = options.timeline;
  const Layout layout = options.layout;
  const size_t columns = options.columns.size();
  const std::string choice = option("columns");
  const std::string matrix = option("layout", "matrix");
  const std::string adjacency = option("layout", "adjacency");
  const std::string time_option = !options.time_column.empty()   ? option("time_column")
                                  : !options.time_format.empty() ? option("time_format")
                                  : options.skip_missing_times   ? option("skip_missing_times")
                                                                 : "";
  refuse_if(!timeline.order && !time_option.empty(),
            time_option + " needs " + option("keep_times") + " or " + option("keep_order"));
  refuse_if(layout == Layout::matrix && timeline.order,
            matrix + " has no order for " + options.order_option());
  refuse_if(layout == Layout::adjacency && (timeline.times || !time_option.empty()),
            fmt::format("{} has no times for {}; {} keeps the order of each row", adjacency,
                        timeline.times ? option("keep_times") : time_option, option("keep_order")));
  refuse_if(layout == Layout::adjacency && !options.keep_columns.empty(),
            adjacency + " has no columns for " + option("keep_columns"));
  refuse_if(layout == Layout::triples && (columns == 1 || columns > 3),
            choice + " takes USER,ITEM or USER,ITEM,RATING, as names or positions from 1");
  refuse_if(layout == Layout::matrix && columns > 1,
            fmt::format("with {}, {} takes only the column of user ids", matrix, choice));
  refuse_if(layout != Layout::matrix && options.skip_columns,
            option("skip_columns") + " needs " + matrix + "; otherwise choose with " + choice);
  refuse_if(columns > 0 && (layout == Layout::adjacency || layout == Layout::blocks),
            (layout == Layout::blocks ? option("layout", "blocks") : adjacency) +
                " has no columns to choose with " + choice);
  refuse_if(layout == Layout::adjacency && (options.needs_ratings() || options.missing),
            fmt::format("{} has no ratings for {}, {} or {}", adjacency, option("threshold"),
                        option("keep_ratings"), option("missing")));
  refuse_if(options.separator.find_first_of("\"\r\n0123456789") != std::string::npos,
            option("separator") + " cannot hold a quote, a digit or a line end");
  // These two refuse names that they do not know.
  if (!options.time_format.empty()) const TimeFormat trial(options.time_format);
  decoded(nullptr, options.encoding);
}

/// Columns in memory, as one part and one batch.
class MemoryTable final : public ColumnTable {
 public:
  explicit MemoryTable(std::span<const NamedColumn> columns) : columns_(columns) {}

  std::vector<Heading> headings() const override {
    std::vector<Heading> all;
    for (const auto& [name, column] : columns_) {
      const auto& offsets = column.list_offsets;
      require(column.rows() == columns_[0].column.rows() &&
                  (column.is_null.empty() || std::ssize(column.is_null) == column.entries()) &&
                  (offsets.empty() || (std::ranges::is_sorted(offsets) && offsets[0] >= 0 &&
                                       offsets.back() <= column.entries())),
              fmt::format("the column {} has the wrong length", shown(name)));
      all.push_back({name, column.unit_ns != 0});
    }
    return all;
  }
  std::vector<int64_t> part_rows() const override {
    return {columns_.empty() ? 0 : columns_[0].column.rows()};
  }
  void read(size_t /*part*/, std::span<const size_t> chosen, const TakeBatch& take) override {
    std::vector<Column> batch;
    for (const size_t column : chosen) batch.push_back(columns_[column].column);
    take(batch);
  }

 private:
  std::span<const NamedColumn> columns_;
};

}  // namespace

ReadResult read_ratings(Collective& ranks, const std::vector<std::filesystem::path>& paths,
                        const ReadOptions& options, Log& log) {
  if (paths.empty()) throw UsageError("name the ratings file to read");
  check_options(options);
  const std::vector<InputFile> files = list_files(ranks, paths);
  ParsedRows rows = read_share(ranks, files, options, log);
  const std::string others = paths.size() > 1 ? fmt::format(" and {} more", paths.size() - 1) : "";
  ReadResult result = build_reference(ranks, rows, options, paths[0].string() + others);
  if (files.size() > 1)
    result.summary.first_file.form += fmt::format(" (first of {} files)", files.size());
  return result;
}

Vocabulary read_ids(Collective& ranks, const std::filesystem::path& path) {
  Log silent;
  return read_ratings(ranks, {path}, {.subject = Subject::item_list}, silent).reference.item_ids;
}

ReadResult read_table(Collective& ranks, const std::string& name, ColumnTable& table,
                      const ReadOptions& options) {
  check_options(options);
  ParsedRows rows(options);
  agree(ranks, [&] {
    try {
      FilePart part;
      read_table_part(table, part, options, rows);
      rows.summary.first_file = describe(name, part.dialect, options.layout);
    } catch (const LineError& error) {
      fail("{}:{}: {}", name, error.line, error.what());
    } catch (const Error& error) {
      if (error.what() != empty_file) fail("{}: {}", name, error.what());
    }
  });
  return build_reference(ranks, rows, options, name);
}

ReadResult read_columns(Collective& ranks, const std::string& name,
                        const std::vector<NamedColumn>& columns, const ReadOptions& options) {
  MemoryTable table({columns.data(), ranks.rank() == 0 ? columns.size() : 0});
  return read_table(ranks, name, table, options);
}

}  // namespace ratesynth::input
