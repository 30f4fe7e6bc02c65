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

class EventColumns::Sampler {
 public:
  Sampler(std::span<const Column> columns, uint64_t seed) {
    // The steps have views of it.
    categories_.reserve(columns.size());
    RandomStream seeds(seed, Purpose("kept columns"), 0);
    for (const Column* column : in_drawing_order(columns)) {
      const int32_t levels = column->category_levels();
      steps_.push_back({*column, seeds.bits(), Factors(levels, categories_),
                        Chances(column->categories.weights, levels)});
      if (column->is_category()) categories_.push_back({levels, {}});
    }
  }

  void fill(UserBlock& block) {
    for (EarlierCategory* category = categories_.data();
         auto& [column, seed, factors, chances] : steps_) {
      Buffer<int32_t>& codes = column.is_category()
                                   ? block.events.values<int32_t>(column.levels.unlabelled_spec())
                                   : signs_;
      draw_categories(column.categories, factors, chances, block, seed, codes);
      if (column.is_category()) {
        category++->codes = codes;
        continue;
      }
      draw_amounts(column.amounts, column.levels, block, signs_, categories_, seed, cells_);
      column.levels.put(cells_, block.events.columns);
    }
  }

  static std::vector<const Column*> in_drawing_order(std::span<const Column> columns) {
    std::vector<const Column*> order;
    for (const Column& column : columns) order.push_back(&column);
    std::ranges::stable_sort(order, std::greater(), &Column::is_category);
    return order;
  }

 private:
  struct Step {
    const Column& column;
    uint64_t seed;
    Factors factors;
    Chances chances;
  };
  std::vector<EarlierCategory> categories_;
  std::vector<Step> steps_;
  Buffer<int32_t> signs_;
  Cells cells_;
};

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
  const std::vector<int64_t> items(fit.sample.events.items.begin(), fit.sample.events.items.end());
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
      if (does_categories && fit.model.hidden_ids != 0 &&
          code_cells(spec, cells, items, 2, most_event_levels).is_empty()) {
        log.warn(fmt::format("the column {:?} is left out, as it would name the hidden items",
                             spec.name));
        continue;
      }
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
  for (const Column* column : Sampler::in_drawing_order(columns_.used())) {
    const auto& [levels, own, amounts] = *column;
    levels.validate();
    require(
        model.events > 0 && (column->is_category() ? levels.size() <= most_event_levels &&
                                                         levels.size() == levels.labels.size() + 1
                                                   : !levels.unlabelled_spec().has_labels()),
        "a kept column is malformed");
    const Factors factors(column->category_levels(), earlier);
    require(std::ssize(own.item_classes) == model.items() &&
                std::ranges::max(own.item_classes) < factors.classes() &&
                std::ssize(own.class_chances) == int64_t{activities} * factors.classes() &&
                std::ssize(own.weights) == factors.weights() && are_finite(own.weights),
            "a column of categories is malformed");
    if (column->is_category()) earlier.push_back({levels.size(), {}});
    if (!column->is_category()) validate_amounts(amounts, levels.size(), earlier, model.items());
  }
}

void EventColumns::extend(const model::Model&, Schema& schema) const {
  for (const Column& column : columns_.used()) schema.columns.push_back(column.levels.spec());
}

model::ColumnSampler EventColumns::make_sampler(const model::Model&, uint64_t seed) const {
  if (columns_.used().empty()) return {};
  return std::bind_front(&Sampler::fill, std::make_shared<Sampler>(columns_.used(), seed));
}

}  // namespace ratesynth::columns
