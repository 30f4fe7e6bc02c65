#include <algorithm>

#include "columns/order/fit_steps.hpp"

namespace ratesynth::columns {
namespace {

bool are_codes(const CodeRows& codes, int64_t rows) {
  return std::ssize(codes) == rows * codes_in_a_row &&
         std::ranges::max(codes) <= log_code(most_ticks);
}

bool is_chance(int64_t chance) { return 0 <= chance && chance <= 256; }

void validate_succession(const Succession& succession, const model::Model& model) {
  require(std::ssize(succession.successors) == model.items() * most_successors &&
              std::ranges::all_of(succession.successors,
                                  [&](int32_t item) { return 0 <= item && item < model.items(); }),
          "its successors are malformed");
  require(std::ssize(succession.lateness) == model.items() && is_chance(succession.follow_chance) &&
              is_chance(succession.branch_chance),
          "the settings of its order are out of range");
}

void validate_timing(const Timing& timing, const model::Model& model) {
  const std::vector<int32_t>& ends = timing.period_ends;
  const int64_t seconds = model.time_span.back() - model.time_span.front();
  require(timing.tick > 0 && std::ssize(ends) == codes_in_a_row && ends.front() == 0 &&
              std::ranges::is_sorted(ends) && ends.back() == seconds / timing.tick,
          "its periods do not match its span of time");
  const int64_t rows = degree_classes(model) * eras;
  require(std::ssize(timing.seasons) == model.items() &&
              std::ssize(timing.debuts) == model.items() && std::ssize(timing.era_limits) == rows &&
              std::ssize(timing.starts) == rows * codes_in_a_row &&
              are_codes(timing.durations, rows) &&
              (are_codes(timing.gaps, timing.paces() * contexts_for_a_pace) ||
               are_codes(timing.gaps, timing.paces() * (2 * contexts_for_a_pace + 1))),
          "its tables of times are malformed");
}

void validate_rhythm(const Rhythm& rhythm, const Timing& timing) {
  const int64_t grain = rhythm.grain;
  require(rhythm == Rhythm() ||
              (std::ssize(rhythm.hours) == week_hours && std::ranges::min(rhythm.hours) > 0 &&
               Range{0, week_seconds}.contains(rhythm.lead) && is_chance(rhythm.habit) &&
               (grain == 1 || grain == 60 || grain == 3600 || grain == day_seconds) &&
               timing.tick == 1 && timing.period_ends.back() <= most_rhythmic_seconds),
          "its rhythm is malformed");
}

void validate_lives(const Lives& lives, const model::Model& model) {
  const auto is_life = [](int32_t life) {
    return 0 <= life && life / 256 < moments >> cell_bits && life % firm_mark < life_kinds;
  };
  require(
      lives == Lives() ||
          (std::ssize(lives.of_item) == model.items() &&
           std::ranges::all_of(lives.of_item, is_life) && are_codes(lives.halvings, life_kinds) &&
           std::ranges::max(lives.halvings) < most_halvings &&
           std::ranges::all_of(
               std::array{lives.firmness, lives.sharpness, lives.haste, lives.brevity}, is_chance)),
      "its items' lives are malformed");
}

}  // namespace

void Order::validate(const model::Model& model) const {
  if (model.events > 0) validate_succession(succession, model);
  if (!model.time_span.empty()) validate_timing(timing, model);
  validate_rhythm(rhythm, timing);
  validate_lives(lives, model);
  require(!model.has_repeats() ||
              (are_codes(returns.rates, degree_classes(model)) &&
               std::ssize(returns.stickiness) == model.items() && is_chance(returns.again_chance) &&
               (pair_returns.empty() || are_codes(pair_returns, return_classes * return_classes)) &&
               (returns.most_events == 0 ||
                returns.most_events >= std::ranges::max(model.degrees.keys))),
          "its returns are malformed");
}

}  // namespace ratesynth::columns
