#include <fmt/format.h>

#include <algorithm>

#include "input/file_shares.hpp"
#include "input/line_error.hpp"
#include "input/reading_steps.hpp"
#include "input/table_part.hpp"

namespace ratesynth::input {
namespace {

/// Columns in memory, as one part and one batch.
class MemoryTable final : public ColumnTable {
 public:
  explicit MemoryTable(const std::vector<NamedColumn>& columns) : columns_(columns) {
    for (const auto& [name, column] : columns) {
      const auto& offsets = column.list_offsets;
      require(column.rows() == columns[0].column.rows() &&
                  (column.is_null.empty() || std::ssize(column.is_null) == column.entries()) &&
                  (offsets.empty() || (std::ranges::is_sorted(offsets) && offsets[0] >= 0 &&
                                       offsets.back() <= column.entries())),
              fmt::format("the column {} has the wrong length", shown(name)));
    }
  }

  std::vector<Heading> headings() const override {
    std::vector<Heading> all;
    all.reserve(columns_.size());
    for (const auto& [name, column] : columns_) all.push_back({name, column.unit_ns != 0});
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
  const std::vector<NamedColumn>& columns_;
};

}  // namespace

ReadResult read_columns(Collective& ranks, const std::string& name,
                        const std::vector<NamedColumn>& columns, const ReadOptions& options) {
  check_options(options);
  ParsedRows parsed(options);
  Description description;
  on_root(ranks, [&] {
    try {
      MemoryTable table(columns);
      if (table.part_rows()[0] == 0) return;
      PartOutcome outcome;
      read_table_part(table, {0, 1, {0, 1}, {}}, options, parsed, outcome, [](int64_t) {});
      description = describe(outcome.dialect, options);
      description.form.insert(0, name + ": ");
    } catch (const LineError& error) {
      throw Error(fmt::format("{}:{}: {}", name, error.line, error.what()));
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", name, error.what()));
    }
  });
  share_first_description(ranks, description);
  ReadResult result = build_reference(ranks, parsed, options, name);
  result.summary.first_file = description;
  return result;
}

}  // namespace ratesynth::input
