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

/// When things happen. Times are in ticks from the start of the model's span. A period is the
/// stretch up to one of `period_ends`, and all periods have equally many events.
struct Timing {
  /// In seconds: the day, hour or minute to which the reference's times are rounded.
  int64_t tick = 0;
  std::vector<int32_t> period_ends;
  /// For each item, the mean period of its events, and the period in which it had enough users.
  std::vector<uint8_t> seasons;
  std::vector<uint8_t> debuts;
  /// For each degree class, the `era_score`s that part its users into `eras` of equal size.
  std::vector<float> era_limits;
  /// For each degree class and era, pairs: the period of a user's first event, and the code of the
  /// ticks to their last.
  CodeRows starts;
  CodeRows durations;
  /// For each `gap_context`.
  CodeRows gaps;
  /// For each of `shift_cells` equal parts of the span, the ticks by which a session that starts in
  /// it moves. These put the busy and the quiet times where they really were.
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

  float shift_cells_in_a_tick() const {
    return shift_cells / (static_cast<float>(period_ends.back()) + 1);
  }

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

constexpr int64_t gap_kinds = 3;
constexpr int64_t contexts_for_a_pace = history_parts * gap_kinds;

/// What a gap depends on: the user's mean gap, how far through their history they are, and whether
/// the gap before was a tie, short or long for them.
struct GapContext {
  static constexpr int part_bits = 28;

  GapContext(uint32_t duration, uint32_t gap_count)
      : mean_gap(std::max(1U, (duration + gap_count - 1) / gap_count)),
        first_row(pace_of(duration, gap_count) * contexts_for_a_pace),
        parts_for_a_gap(static_cast<uint32_t>(history_parts << part_bits) / gap_count) {}

  static int64_t pace_of(double duration, double gap_count) {
    return std::bit_width<uint64_t>(static_cast<int64_t>(16 * duration / gap_count));
  }
  int64_t row(int64_t place, int64_t gap_before) const {
    return first_row + (place * parts_for_a_gap >> part_bits) * gap_kinds +
           (gap_before > 0 ? 1 : 0) + (gap_before > mean_gap ? 1 : 0);
  }

  /// Rounded up.
  uint32_t mean_gap;
  uint32_t first_row;
  uint32_t parts_for_a_gap;
};

/// Who returns to what.
struct Returns {
  /// For each degree class: a user's returns for each `return_rate_unit` of their items.
  CodeRows rates;
  /// For each item, the share of its users who come back to it, out of 255.
  std::vector<uint8_t> stickiness;
  /// Out of 256: that a return is to the item just before, and that another is to any of the
  /// user's items alike. The rest go by how often the user has had each.
  int64_t again_chance = 0;
  int64_t any_chance = 0;
  /// Of a user, or 0 for no limit.
  int64_t most_events = 0;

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
  Returns returns;

  /// Also sets the model's events and span of time.
  void fit(Collective& ranks, const Reference& reference, const model::FitOptions& options,
           model::Fit& so_far, Log& log) override;
  void list(model::Fields& add) override {
    add.within("tastes/order", [&] {
      add.optional("succession", succession);
      add.optional("timing", timing);
      add.optional("returns", returns);
    });
  }
  void validate(const model::Model& model) const override;
  void extend(const model::Model& model, Schema& schema) const override {
    schema.order = model.events > 0;
    schema.repeats = model.has_repeats();
    if (!model.time_span.empty()) schema.columns.push_back(time_column);
  }
  model::ColumnSampler make_sampler(const model::Model& model, uint64_t seed) const override;
  int64_t count_events(const model::Model& model, uint64_t seed,
                       const UserBlock& block) const override;
};

}  // namespace ratesynth::columns
