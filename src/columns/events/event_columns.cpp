#include "columns/events/event_columns.hpp"

#include <fmt/format.h>

#include <cmath>

#include "columns/levels/sample.hpp"

namespace ratesynth::columns {
namespace {

/// A type with a thousandth of them is learnt from 500.
constexpr int64_t sampled_events = 500'000;

template <class CodeOf>
RealCodes real_codes(const EventFit& fit, const ColumnSpec& spec, CodeOf code_of) {
  RealCodes codes;
  for (const double cell : cells_of(fit.reference.events.columns, spec))
    codes.own.push_back(code_of(cell));
  for (const double cell : cells_of(fit.sample.events.columns, spec))
    codes.sampled.push_back(code_of(cell));
  return codes;
}

int32_t sign_code(double cell) {
  if (cell == missing_cell) return missing_category;
  return cell > 0 ? positive_code : cell == 0 ? zero_code : negative_code;
}

/// A sign that too few users have becomes the commonest of the others.
RealCodes common_signs(const EventFit& fit, const ColumnSpec& spec,
                       std::span<const int64_t> users) {
  struct Use {
    int64_t users = 0;
    int64_t last_user = -1;
  };
  std::array<Use, sign_levels> uses;
  for (const int64_t* user = users.data();
       const double cell : cells_of(fit.sample.events.columns, spec)) {
    Use& use = uses[sign_code(cell) + 1];
    use.users += std::exchange(use.last_user, *user) != *user ? 1 : 0;
    ++user;
  }
  const auto commonest =
      static_cast<int32_t>(std::ranges::max_element(uses, {}, &Use::users) - uses.begin()) - 1;
  return real_codes(fit, spec, [&](double cell) {
    return uses[sign_code(cell) + 1].users >= fit.model.floor.min_users ? sign_code(cell)
                                                                        : commonest;
  });
}

bool are_finite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

void validate_amounts(const AmountModel& amounts, int32_t levels,
                      std::span<const EarlierCategory> categories, int32_t items) {
  const std::vector<int64_t>& firsts = amounts.first_levels;
  require(
      amounts.category >= -1 && amounts.category < std::ssize(categories) &&
          std::ssize(amounts.noises) ==
              1 + 2 * (amounts.category < 0 ? 1 : categories[amounts.category].levels) &&
          firsts.size() == amounts.noises.size() + 1 && std::ranges::is_sorted(firsts) &&
          firsts[0] == 1 && firsts.back() == levels && (levels == 1 || firsts.end()[-2] < levels) &&
          std::ssize(amounts.item_effects) == items &&
          std::ssize(amounts.lowest_scores) == levels &&
          std::ssize(amounts.highest_scores) == levels && amounts.user_share >= 0 &&
          amounts.user_share <= 1 && are_finite(amounts.noises) && are_finite(amounts.item_effects),
      "a column of numbers is malformed");
}

}  // namespace

void EventColumns::fit(Collective& ranks, const Reference& reference, const model::FitOptions&,
                       model::Fit& so_far, Log& log) {
  std::vector<ColumnSpec> specs = reference.schema.columns;
  std::erase(specs, rating_column);
  std::erase(specs, time_column);
  if (specs.empty()) return;
  log.phase("columns");
  EventFit fit{
      ranks, reference, so_far.model, gather_users(ranks, reference, so_far, sampled_events), {}};
  fit.trial = users_like(fit.sample, fit.model);
  const std::vector<int64_t> users = users_of(fit.sample.events);
  std::vector<RealCodes> categories;
  std::vector<Column> fitted(specs.size());
  for (const bool does_categories : {true, false}) {
    for (Column* next = fitted.data(); const ColumnSpec& spec : specs) {
      Column& column = *next++;
      if (spec.has_labels() != does_categories) continue;
      Cells cells = cells_of(fit.sample.events.columns, spec);
      const RealCodes signs = does_categories ? RealCodes() : common_signs(fit, spec, users);
      for (size_t at = 0; at < signs.sampled.size(); ++at) {
        const bool has_size =
            signs.sampled[at] == positive_code || signs.sampled[at] == negative_code;
        cells[at] = has_size && cells[at] != 0 && cells[at] != missing_cell ? std::abs(cells[at])
                                                                            : missing_cell;
      }
      const Coding coding = code_cells(spec, cells, users, fit.model.floor.min_users,
                                       does_categories ? most_event_levels : 4096);
      const std::string remark = fmt::format("the column {:?} {}", spec.name, coding.remark);
      const auto is_zero = [](int32_t sign) { return sign == zero_code; };
      if (coding.is_empty() && std::ranges::none_of(signs.sampled, is_zero)) {
        log.warn(remark);
        continue;
      }
      if (does_categories && !coding.remark.empty()) log.note(remark);
      column.levels = coding.levels;
      // A column of zeros has a size that is never drawn.
      if (coding.is_empty()) column.levels.lows = column.levels.highs = {missing_cell, 1};
      Buffer<int32_t>& trial_codes = fit.trial.events.values<int32_t>({spec.name, Kind::category});
      if (!does_categories) {
        column.categories = fit_categories(fit, sign_levels, signs, trial_codes);
        column.amounts = fit_amounts(fit, spec, signs, categories, column.levels);
        continue;
      }
      categories.push_back(real_codes(fit, spec, [&](double cell) {
        return coding.level_of_code[static_cast<size_t>(std::max(cell + 1, 0.0))] - 1;
      }));
      column.categories = fit_categories(fit, coding.levels.size(), categories.back(), trial_codes);
      fit.sampled_earlier.push_back({coding.levels.size(), categories.back().sampled});
      fit.trial_earlier.push_back({coding.levels.size(), trial_codes});
    }
  }
  for (Column& column : fitted) {
    if (column.levels.size() > 0) columns_.add() = std::move(column);
  }
}

void EventColumns::validate(const model::Model& model) const {
  std::vector<EarlierCategory> earlier;
  for (const bool does_categories : {true, false}) {
    for (const Column& column : columns_.used()) {
      if (column.is_category() != does_categories) continue;
      column.levels.validate();
      const int32_t levels = does_categories ? column.levels.size() : sign_levels;
      require(model.events > 0 && levels <= most_event_levels &&
                  (does_categories ? levels == column.levels.labels.size() + 1
                                   : !column.levels.unlabelled_spec().has_labels()),
              "a kept column is malformed");
      const Factors factors(levels, earlier);
      const CategoryModel& own = column.categories;
      require(std::ssize(own.item_classes) == model.items() &&
                  std::ranges::max(own.item_classes) < factors.classes() &&
                  std::ssize(own.class_chances) == int64_t{activities} * factors.classes() &&
                  std::ssize(own.weights) == factors.weights() && are_finite(own.weights),
              "a column of categories is malformed");
      if (does_categories) earlier.push_back({levels, {}});
      if (!does_categories)
        validate_amounts(column.amounts, column.levels.size(), earlier, model.items());
    }
  }
}

void EventColumns::extend(const model::Model&, Schema& schema) const {
  for (const Column& column : columns_.used()) schema.columns.push_back(column.levels.spec());
}

model::ColumnSampler EventColumns::make_sampler(const model::Model&, uint64_t seed) const {
  if (columns_.used().empty()) return {};
  return [seed, columns = columns_.used(), signs = Buffer<int32_t>(),
          cells = Cells()](UserBlock& block) mutable {
    std::vector<EarlierCategory> earlier;
    RandomStream seeds(seed, Purpose("kept columns"), 0);
    for (const Column& column : columns) {
      if (!column.is_category()) continue;
      Factors factors(column.levels.size(), earlier);
      Buffer<int32_t>& codes = block.events.values<int32_t>(column.levels.unlabelled_spec());
      draw_categories(column.categories, factors, block, seeds.bits(), codes);
      earlier.push_back({column.levels.size(), codes});
    }
    Factors factors(sign_levels, earlier);
    for (const Column& column : columns) {
      if (column.is_category()) continue;
      const uint64_t own_seed = seeds.bits();
      draw_categories(column.categories, factors, block, own_seed, signs);
      draw_amounts(column.amounts, column.levels, block, signs, earlier, own_seed, cells);
      column.levels.put(cells, block.events.columns);
    }
  };
}

}  // namespace ratesynth::columns
