#include "generate/period.hpp"

#include <fmt/format.h>

#include "ratesynth/core/text.hpp"

namespace ratesynth::generate {
namespace {

constexpr int64_t day = 86'400;
constexpr int64_t week = 7 * day;

int64_t divide_down(int64_t total, int64_t step) {
  return total / step - (total % step < 0 ? 1 : 0);
}

/// A span of whole days is of dates, and includes its last.
Range span_of(const model::Model& model) {
  const Range ends{model.time_span.front(), model.time_span.back()};
  return {ends.begin, ends.end + (ends.size() % day == 0 ? day : 1)};
}

/// The whole weeks of the span, or its whole days if it has no week.
int64_t cycle_of(const model::Model& model) {
  // The floor has moved its ends in a little.
  const int64_t seconds = span_of(model).size() + day / 4;
  return seconds >= week ? seconds / week * week : std::max(day, seconds / day * day);
}

int64_t unit_of(const model::Model& model) { return cycle_of(model) < week ? day : week; }

/// The least shift by which the span reaches `end`.
int64_t shift_to_reach(const model::Model& model, int64_t end) {
  return -divide_down(span_of(model).end - end, unit_of(model)) * unit_of(model);
}

}  // namespace

Range whole_period(const model::Model& model, std::optional<int64_t> from,
                   std::optional<int64_t> to) {
  const Range span = span_of(model);
  const Range period{from.value_or(span.begin), to.value_or(span.end)};
  if (!period.empty() || (from && to)) return period;
  if (to) return {span.begin + shift_to_reach(model, *to), *to};
  return {period.begin,
          span.end + divide_down(period.begin - span.begin, unit_of(model)) * unit_of(model)};
}

Period::Period(const model::Model& model, const GeneratorOptions& options)
    : model_(model), options_(options), cycle_(cycle_of(model)), first_items_(model.items()) {
  const Range span = span_of(model);
  const Range period = options.period.value_or(span);
  shift_ = overlap(period, span).empty() ? shift_to_reach(model, period.end) : 0;
  copies_ = {std::min<int64_t>(0, divide_down(period.begin - span.begin - shift_, cycle_)),
             1 - std::min<int64_t>(0, divide_down(span.end + shift_ - period.end, cycle_))};
  if (copies() == 1) return;
  require(
      options.catalog_scale == 1,
      fmt::format("{} does not go with a period that reaches past the model's, which adds items",
                  option("catalog_scale")));
  for (int32_t item = 0; item < model.items(); ++item) {
    if (std::ranges::any_of(model.columns,
                            [&](const auto& column) { return column->is_dated(item); }))
      dated_.push_back(item);
  }
  const int64_t least = items_for(model.items());
  require(least <= int32_limit,
          fmt::format("this period needs {} items, past the limit of {} (2^31 - 1); shorten it",
                      with_commas(least), with_commas(int32_limit)));
  require(options.items == 0 || options.items >= least,
          fmt::format("{} is too few: this period needs {}",
                      option("items", std::to_string(options.items)), with_commas(least)));
  first_items_ += static_cast<int32_t>(std::max<int64_t>(0, options.items - least) / copies());
}

GeneratorOptions Period::first_catalogue() const {
  GeneratorOptions options = options_;
  options.period.reset();
  if (copies() > 1) options.items = first_items_;
  return options;
}

int64_t Period::items_for(int64_t first_items) const {
  return first_items + (copies() - 1) * (std::ssize(dated_) + first_items - model_.items());
}

int32_t Period::original_of(int32_t item) const {
  if (copies() == 1 || item < first_items_) return item;
  const int64_t for_a_copy = std::ssize(dated_) + first_items_ - model_.items();
  const int64_t place = (item - first_items_) % std::max<int64_t>(for_a_copy, 1);
  const int64_t new_item = model_.items() + place - std::ssize(dated_);
  return place < std::ssize(dated_)
             ? dated_[place]
             : static_cast<int32_t>(std::min<int64_t>(new_item, first_items_ - 1));
}

std::optional<int64_t> Period::crop(const UserBlock& candidates, int64_t user) {
  const int64_t copy = copies_.begin + RandomStream(options_.seed, Purpose("copy of the span"),
                                                    candidates.first_user + user)
                                           .below(copies());
  // Copies would overlap by the span's odd days.
  Range own = span_of(model_);
  if (copy > 0) own.begin = own.end - cycle_;
  if (copy < 0) own.end = own.begin + cycle_;
  const int64_t shift = shift_ + copy * cycle_;
  const Range period = options_.period.value_or(own);
  const Range kept = overlap(own, {period.begin - shift, period.end - shift});
  const Events& events = candidates.events;
  const std::span<const int64_t> times = events.times();
  entries_.clear();
  bool has_enough = false;
  for (int64_t entry = events.offsets[user]; entry < events.offsets[user + 1]; ++entry) {
    if (!kept.contains(times[entry])) continue;
    entries_.push_back(entry);
    has_enough |=
        options_.least_items == 1 || events.items[entry] != events.items[entries_.front()];
  }
  return has_enough ? std::optional(copy) : std::nullopt;
}

bool Period::take(const UserBlock& candidates, int64_t user, UserBlock& block) {
  const std::optional<int64_t> copy = crop(candidates, user);
  if (!copy) return false;
  copies_of_users_.push_back(*copy);
  block.clusters.push_back(candidates.clusters[user]);
  block.events.add_user(candidates.events, entries_);
  for (int64_t& time : std::span(block.events.times()).last(entries_.size()))
    time += shift_ + *copy * cycle_;
  for (const auto& column : candidates.attributes) {
    std::visit(
        [&]<class Values>(const Values& values) {
          std::get<Values>(block.attributes[column.first]).push_back(values[user]);
        },
        column.second);
  }
  return true;
}

void Period::fill(Range users, const Draw& draw, UserBlock& block) {
  // Of no users, it has every column.
  draw({users.begin, users.begin}, block);
  copies_of_users_.clear();
  draw(users, first_candidates_);
  for (int64_t user = 0; user < users.size(); ++user) {
    bool is_taken = take(first_candidates_, user, block);
    if (is_taken) continue;
    int64_t next = RandomStream(options_.seed, Purpose("candidates"), users.begin + user)
                       .below(int64_t{1} << 62);
    for (int64_t count = 4; !is_taken;
         next += count, count = std::min(2 * count, block_users(model_))) {
      draw({next, next + count}, later_candidates_);
      for (int64_t place = 0; place < count && !is_taken; ++place)
        is_taken = take(later_candidates_, place, block);
    }
  }
  derive_rows(block);
}

int64_t Period::count_active(const UserBlock& candidates) {
  int64_t active = 0;
  for (int64_t user = 0; user < candidates.events.users(); ++user)
    active += crop(candidates, user) ? 1 : 0;
  return active;
}

void Period::renew_items(UserBlock& block) const {
  if (copies() == 1) return;
  Events& events = block.events;
  const int64_t for_a_copy = std::ssize(dated_) + first_items_ - model_.items();
  for (int64_t user = 0; user < events.users(); ++user) {
    const int64_t copy = copies_of_users_[user];
    if (copy == 0) continue;
    const int64_t first = first_items_ + (copy - copies_.begin - (copy > 0 ? 1 : 0)) * for_a_copy;
    for (int32_t& item :
         std::span(events.items).subspan(events.offsets[user], events.length(user))) {
      const auto found = std::ranges::lower_bound(dated_, item);
      const int64_t place = found - dated_.begin() + std::max(0, item - model_.items());
      if (item >= model_.items() || (found != dated_.end() && *found == item))
        item = static_cast<int32_t>(first + place);
    }
  }
  derive_rows(block);
}

double active_share(const model::Model& model, const GeneratorOptions& options) {
  constexpr int64_t enough_users = 20;
  Period period(model, options);
  Generator generator(model, {.seed = options.seed, .least_items = options.least_items});
  UserBlock block;
  int64_t active = 0;
  int64_t tried = 0;
  for (; active < enough_users && static_cast<double>(tried) * least_active_share < enough_users;
       tried += block.rows.users()) {
    generator.generate({tried, tried + block_users(model)}, block);
    active += period.count_active(block);
  }
  return static_cast<double>(active) / static_cast<double>(tried);
}

}  // namespace ratesynth::generate
