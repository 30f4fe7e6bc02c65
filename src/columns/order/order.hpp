#pragma once

#include <bit>

#include "columns/order/format.hpp"
#include "ratesynth/model/column_model.hpp"

// What a model knows of order, times and repeats. docs/methods.md describes the method.
namespace ratesynth::columns {

/// Rows of `codes_in_a_row` evenly spaced quantiles, so that a random byte draws from a row.
using CodeRows = std::vector<uint8_t>;
constexpr int64_t codes_in_a_row = 256;

/// Numbers below 8 have a code each, and larger ones four for each doubling.
inline uint8_t log_code(uint64_t number) {
  const int shift = std::max<int>(std::bit_width(number), 3) - 3;
  return static_cast<uint8_t>(4 * shift + (number >> shift));
}

/// One of the numbers that have this code.
inline int64_t number_of(uint8_t code, uint64_t bits) {
  const int shift = std::max(code / 4, 1) - 1;
  return static_cast<int64_t>(static_cast<uint64_t>(code - 4 * shift) << shift |
                              (bits & ((uint64_t{1} << shift) - 1)));
}

/// Users whose degrees are within a factor of 2 share their rows of codes.
inline int64_t degree_class(int64_t degree) { return std::bit_width<uint64_t>(degree) - 1; }

/// Which item comes after which.
struct Succession {
  /// For each item, `most_successors`, the strongest first. The item itself fills spare places.
  LookupTable<int32_t> successors;
  /// For each item, how late in their users' histories it comes: 128 is the middle.
  std::vector<uint8_t> lateness;
  /// Out of 256: that an item is followed by a successor which its user has, and that each further
  /// one comes after that. The second is how far back a user's past matters.
  int64_t follow_chance = 0;
  int64_t branch_chance = 0;

  std::span<const int32_t> of(int32_t item) const {
    return {&successors[item * most_successors], most_successors};
  }
  bool operator==(const Succession&) const = default;
  void list(model::Fields& add) {
    add("successors", successors);
    add("lateness", lateness);
    add("follow_chance", follow_chance);
    add("branch_chance", branch_chance);
  }
};

constexpr int64_t gap_kinds = 3;
constexpr int64_t contexts_for_a_pace = history_parts * gap_kinds;

/// Users whose mean gaps are within a factor of 2 share their rows of gaps.
inline int64_t pace_of(double mean_gap) {
  return std::bit_width<uint64_t>(static_cast<int64_t>(16 * mean_gap));
}

/// When things happen. Times are in ticks from the start of the model's span. A period is the
/// stretch up to one of `period_ends`, and all periods have equally many events.
struct Timing {
  /// In seconds. 1 with a rhythm, and otherwise a multiple of the reference's grain.
  int64_t tick = 0;
  std::vector<int32_t> period_ends;
  /// For each item, the mean period of its events, and the period in which it arrived.
  std::vector<uint8_t> seasons;
  std::vector<uint8_t> debuts;
  /// For each degree class, the `era_score`s that part its users into `eras` of equal size.
  std::vector<float> era_limits;
  /// For each degree class and era, pairs: the period of a user's first event, and the code of the
  /// even time to their last.
  CodeRows starts;
  CodeRows durations;
  /// For each pace, part of a history, and kind of gap before: a tie, short or long for the user.
  /// Except in format 2, the same follows for returns, and then for each pace the gaps before the
  /// same item comes again.
  CodeRows gaps;
  /// Only format 2 has any, and they are not used.
  std::vector<int32_t> shifts;

  bool operator==(const Timing&) const = default;
  void list(model::Fields& add) {
    add("tick", tick);
    add("period_ends", period_ends);
    add("seasons", seasons);
    add("debuts", debuts);
    add("era_limits", era_limits);
    add("starts", starts);
    add("durations", durations);
    add("gaps", gaps);
    add("shifts", shifts);
  }

  int64_t paces() const { return pace_of(period_ends.back()) + 1; }

  /// How late a user with these distinct items is likely to be.
  float era_score(std::span<const int32_t> items) const {
    int64_t seasons_sum = 0;
    int32_t last_debut = 0;
    for (const int32_t item : items) {
      seasons_sum += seasons[item];
      last_debut = std::max<int32_t>(last_debut, debuts[item]);
    }
    return static_cast<float>(seasons_sum) / static_cast<float>(items.size()) +
           debut_weight * static_cast<float>(last_debut);
  }
};

/// How busy each hour of the week is. Without `hours`, all are alike.
struct Rhythm {
  /// In proportion to their events. A week and its days start at the quietest hour.
  std::vector<int32_t> hours;
  /// The seconds from the start of a week to that of the model's span.
  int64_t lead = 0;
  /// In ticks: the day, hour or minute to which the reference's times are rounded.
  int64_t grain = 1;
  /// Out of 256: how far users keep to hours of their own.
  int64_t habit = 0;

  bool operator==(const Rhythm&) const = default;
  void list(model::Fields& add) {
    add("hours", hours);
    add("lead", lead);
    add("grain", grain);
    add("habit", habit);
  }
};

/// When items are in use. Each user can meet an item within a window from its debut on, so it fades
/// as their windows close.
struct Lives {
  /// For each item: the cell of its debut times 256, plus its kind. 0 is a classic.
  LookupTable<int32_t> of_item;
  /// For each kind: how often the rest of the span is halved to give a window.
  CodeRows halvings;
  /// Out of 256: that the window of an item without `firm_mark` holds, and is not waived to
  /// keep its user's sessions and lifetime.
  int64_t firmness = 0;
  /// Out of 256: that a narrow window is halved again, since other steps blur lives.
  int64_t sharpness = 0;
  /// Events that leave for a window break sessions and lengthen lifetimes. Out of 256: that a gap
  /// between sessions is therefore drawn again, and how much of half of a lifetime is cut.
  int64_t haste = 0;
  int64_t brevity = 0;

  bool operator==(const Lives&) const = default;
  void list(model::Fields& add) {
    add("of_item", of_item);
    add("halvings", halvings);
    add("firmness", firmness);
    add("sharpness", sharpness);
    add("haste", haste);
    add("brevity", brevity);
  }
};

/// Who returns to what.
struct Returns {
  /// For each degree class: a user's returns for each `return_rate_unit` of their items.
  CodeRows rates;
  /// For each item, out of 255, in proportion to how often its users come back to it.
  std::vector<uint8_t> stickiness;
  /// Out of 256: that a return comes right after another event of its item.
  int64_t again_chance = 0;
  /// Only format 2 has it, and it is not used.
  int64_t any_chance = 0;
  /// Of a user, or 0 for no limit.
  int64_t most_events = 0;

  /// Of `Order::pair_returns`, for a user of so many events and items.
  static int64_t row_of(int64_t length, int64_t degree, uint8_t stickiness) {
    const int64_t rate = std::bit_width<uint64_t>(8 * (length - degree) / degree);
    return std::min(rate, return_classes - 1) * return_classes + std::bit_width(stickiness);
  }

  bool operator==(const Returns&) const = default;
  void list(model::Fields& add) {
    add("rates", rates);
    add("stickiness", stickiness);
    add("again_chance", again_chance);
    add("any_chance", any_chance);
    add.optional("most_events", most_events);
  }
};

/// Turns each user's items into events, and gives those their times. The two are one stage, since
/// how long a user stays decides how much the items' seasons order their history. Each part is
/// empty unless the reference had it.
struct Order final : model::ColumnModel {
  Succession succession;
  Timing timing;
  Rhythm rhythm;
  Lives lives;
  Returns returns;
  /// For each `Returns::row_of`: one user's returns to one item. Format 2 has none.
  CodeRows pair_returns;

  /// Also sets the model's events and span of time.
  void fit(Collective& ranks, const Reference& reference, const model::FitOptions& options,
           model::Fit& so_far, Log& log) override;
  void list(model::Fields& add) override {
    add.within("tastes/order", [&] {
      add.optional("succession", succession);
      add.optional("timing", timing);
      add.optional("returns", returns);
      add.optional("pair_returns", pair_returns);
      add.optional("rhythm", rhythm);
      add.optional("lives", lives);
    });
  }
  void validate(const model::Model& model) const override;
  void extend(const model::Model& model, Schema& schema) const override {
    schema.order = model.events > 0;
    schema.repeats = model.has_repeats();
    if (!model.time_span.empty()) schema.columns.push_back(time_column);
  }
  bool is_dated(int32_t item) const override {
    return !lives.of_item.empty() && lives.of_item[item] != 0;
  }
  model::ColumnSampler make_sampler(const model::Model& model, uint64_t seed) const override;
  int64_t count_events(const model::Model& model, uint64_t seed,
                       const UserBlock& block) const override;
};

}  // namespace ratesynth::columns
