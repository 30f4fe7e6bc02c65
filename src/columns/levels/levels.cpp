#include "columns/levels/levels.hpp"

#include <cmath>

namespace ratesynth::columns {

Cells cells_of(const Columns& columns, const ColumnSpec& spec) {
  Cells cells = std::visit([](auto values) { return Cells(values.begin(), values.end()); },
                           columns.view(spec));
  for (double& cell : cells) {
    if (spec.has_labels() ? cell == missing_category : std::isnan(cell)) cell = missing_cell;
  }
  return cells;
}

ColumnSpec Levels::spec() const {
  ColumnSpec spec = unlabelled_spec();
  for (int64_t code = 0; code < labels.size(); ++code) spec.labels.emplace_back(labels[code]);
  return spec;
}

double Levels::rounded(double number) const {
  // The division gives what reading the decimals would. Adding 0 turns -0 into it.
  return std::round(number * scale / step) * step / scale + 0;
}

void Levels::put(std::span<const double> cells, Columns& columns) const {
  const auto fill = [&]<class T>(Buffer<T>& values) {
    const T missing = std::is_integral_v<T> ? T{missing_category} : static_cast<T>(missing_number);
    values.resize(cells.size());
    for (size_t at = 0; at < cells.size(); ++at)
      values[at] = cells[at] == missing_cell ? missing : static_cast<T>(cells[at]);
  };
  std::visit(fill, columns.column(unlabelled_spec()));
}

bool Levels::can_put(double cell) const {
  if (cell == missing_cell) return true;
  if (unlabelled_spec().has_labels()) return cell >= 0 && cell < static_cast<double>(labels.size());
  return std::abs(cell) < (static_cast<Kind>(kind) == Kind::whole ? 0x1p62 : 0x1p200);
}

void Levels::validate() const {
  const auto is_cell = [&](double cell) { return can_put(cell); };
  const bool has_labels = unlabelled_spec().has_labels();
  require((has_labels || kind == static_cast<int64_t>(Kind::whole) ||
           kind == static_cast<int64_t>(Kind::number)) &&
              labels.is_well_formed() && step >= 1 && scale >= 1 && std::isfinite(step * scale) &&
              lows.size() == highs.size() && (!has_labels || lows == highs) &&
              std::ranges::count(lows, missing_cell) == 1 &&
              std::ranges::equal(lows, highs, std::less_equal()) && highs[0] == missing_cell &&
              std::ranges::all_of(lows, is_cell) && std::ranges::all_of(highs, is_cell),
          "the levels of a column are malformed");
}

}  // namespace ratesynth::columns
