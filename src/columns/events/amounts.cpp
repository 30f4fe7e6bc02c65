#include "columns/events/amounts.hpp"

#include <cmath>
#include <numeric>

#include "ratesynth/core/fixed_point.hpp"
#include "ratesynth/core/portable_math.hpp"

namespace ratesynth::columns {
namespace {

constexpr int32_t most_amount_levels = 4096;
constexpr int32_t most_grouping_levels = 32;

/// Of variance 1, and cheap. The levels' scores are measured with it, so its shape matters little.
float bell_noise(RandomStream& random) {
  const uint64_t bits = random.bits();
  const auto sum = static_cast<int32_t>((bits & 0xffff) + (bits >> 16 & 0xffff) +
                                        (bits >> 32 & 0xffff) + (bits >> 48));
  return static_cast<float>(sum - 0x1fffe) * (1.7320508F / 0x10000);
}

bool has_size(int32_t sign) { return sign == positive_code || sign == negative_code; }
int32_t group_of(int32_t sign, Codes category, int64_t event) {
  return (category.empty() ? 0 : 2 * (category[event] + 1)) + (sign == negative_code ? 1 : 0);
}

/// An event with a number other than 0.
struct Amount {
  int64_t event;
  int64_t user;
  int32_t item;
  int32_t group;
  double size;
  double log;
};

struct Mean {
  double sum = 0;
  double count = 0;

  void add(double value) {
    sum += value;
    ++count;
  }
  double value() const { return count > 0 ? sum / count : 0; }
};

std::vector<Amount> amounts_in(const Events& events, const ColumnSpec& spec, Codes signs,
                               Codes category, const Levels& sizes) {
  const Cells cells = cells_of(events.columns, spec);
  const std::vector<int64_t> users = users_of(events);
  std::vector<Amount> amounts;
  for (int64_t at = 0; at < events.size(); ++at) {
    // A sign that is too rare has been replaced.
    if (!has_size(signs[at]) || cells[at] == missing_cell || cells[at] == 0) continue;
    const double size = std::abs(cells[at]);
    const double bounded = std::max(std::clamp(size, sizes.lows[1], sizes.highs.back()), 1e-30);
    amounts.push_back({at, users[at], events.items[at], group_of(signs[at], category, at), size,
                       portable_log(bounded)});
  }
  return amounts;
}

/// The one that explains the most.
int64_t grouping_category(std::span<const Amount> amounts,
                          std::span<const EarlierCategory> categories) {
  std::pair<double, int64_t> best{-1, -1};
  for (int64_t place = 0; place < std::ssize(categories); ++place) {
    if (categories[place].levels > most_grouping_levels) continue;
    std::vector<Mean> means(categories[place].levels);
    for (const Amount& amount : amounts)
      means[categories[place].codes[amount.event] + 1].add(amount.log);
    double explained = 0;
    for (const Mean& mean : means) explained += mean.sum * mean.value();
    best = std::max(best, {explained, place});
  }
  return best.second;
}

/// Sets each group's shift from events that share an item, and returns the variance that is left
/// between two users of one item.
double fit_shifts(std::span<const Amount> amounts, int32_t items, std::vector<double>& shifts) {
  constexpr int rounds = 20;
  std::vector<const Amount*> last(items);
  std::vector<std::pair<const Amount*, const Amount*>> pairs;
  for (const Amount& amount : amounts) {
    if (const Amount* other = std::exchange(last[amount.item], &amount))
      pairs.emplace_back(other, &amount);
  }
  const auto gap = [&](const Amount* a, const Amount* b) {
    return a->log - shifts[a->group] - b->log + shifts[b->group];
  };
  for (int round = 0; round < rounds; ++round) {
    std::vector<Mean> errors(shifts.size());
    for (const auto& [a, b] : pairs) {
      if (a->group == b->group) continue;
      errors[a->group].add(gap(a, b));
      errors[b->group].add(gap(b, a));
    }
    for (size_t group = 0; group < shifts.size(); ++group)
      shifts[group] += errors[group].value() / 2;
  }
  Mean variance;
  for (const auto& [a, b] : pairs) {
    if (a->user != b->user) variance.add(gap(a, b) * gap(a, b) / 2);
  }
  return variance.count > 0 ? variance.value() : INFINITY;
}

/// Collective. Draws each item's effect from its posterior, and says how many users it rests on.
std::vector<int64_t> draw_item_effects(const EventFit& fit, std::span<const Amount> own,
                                       const std::vector<double>& shifts, double within,
                                       LookupTable<float>& effects) {
  using Fixed = FixedPoint<24>;
  const int32_t items = fit.model.items();
  std::vector<int64_t> sums(items);
  std::vector<int64_t> users(items);
  std::vector<int64_t> last_user(items, -1);
  for (const Amount& amount : own) {
    if (std::exchange(last_user[amount.item], amount.user) == amount.user) continue;
    sums[amount.item] += Fixed::encode(amount.log - shifts[amount.group]);
    ++users[amount.item];
  }
  fit.ranks.allreduce(sums, Reduction::sum);
  fit.ranks.allreduce(users, Reduction::sum);
  const auto mean_of = [&](int32_t item) {
    return Fixed::decode(sums[item]) / static_cast<double>(users[item]);
  };
  const auto error_of = [&](int32_t item) { return within / static_cast<double>(users[item]); };
  Mean centre;
  Mean spread;
  for (int32_t item = 0; item < items; ++item) {
    if (users[item] > 0) centre.add(mean_of(item));
  }
  for (int32_t item = 0; item < items; ++item) {
    if (users[item] > 0)
      spread.add((mean_of(item) - centre.value()) * (mean_of(item) - centre.value()) -
                 error_of(item));
  }
  const double between = std::max(spread.value(), 1e-30);
  RandomStream random(fit.model.seed, Purpose("item effects"), 0);
  for (int32_t item = 0; item < items; ++item) {
    const double trust = users[item] > 0 ? between / (between + error_of(item)) : 0;
    const double seen = users[item] > 0 ? mean_of(item) - centre.value() : 0;
    effects.push_back(
        static_cast<float>(trust * seen + std::sqrt(between * (1 - trust)) * random.normal()));
  }
  return users;
}

/// Items with too few users keep their effects only as a whole: averaged, and dealt out at random.
void pool_item_effects(const model::Model& model, std::span<const int64_t> users,
                       LookupTable<float>& effects) {
  const int64_t min_users = model.floor.min_users;
  std::vector<int32_t> pooled;
  std::vector<float> values;
  for (int32_t item = 0; item < model.items(); ++item) {
    if (item < model.first_rare_item() && users[item] >= min_users) continue;
    pooled.push_back(item);
    values.push_back(effects[item]);
  }
  std::ranges::sort(values);
  RandomStream(model.seed, Purpose("effects of rare items"), 0).shuffle(std::span(pooled));
  const int64_t groups = std::ssize(values) / min_users;
  for (const int32_t item : pooled) effects[item] = 0;
  for (int64_t group = 0; group < groups; ++group) {
    const Range part = even_share(std::ssize(values), groups, group);
    const float sum = std::accumulate(values.begin() + part.begin, values.begin() + part.end, 0.0F);
    for (int64_t at = part.begin; at < part.end; ++at)
      effects[pooled[at]] = sum / static_cast<float>(part.size());
  }
}

/// Adds the group's noise and levels, and returns each event's residual in units of that noise.
void add_group(const EventFit& fit, const ColumnSpec& spec, std::span<const Amount> amounts,
               AmountModel& model, Levels& sizes, std::vector<double>& residuals) {
  Cells cells;
  std::vector<int64_t> holders;
  Mean centre;
  for (const Amount& amount : amounts) {
    cells.push_back(amount.size);
    holders.push_back(amount.user);
    centre.add(amount.log - model.item_effects[amount.item]);
  }
  const Coding coding =
      code_cells(spec, cells, holders, fit.model.floor.min_users, most_amount_levels);
  const auto residual = [&](const Amount& amount) {
    return amount.log - model.item_effects[amount.item] - centre.value();
  };
  Mean variance;
  for (const Amount& amount : amounts) variance.add(residual(amount) * residual(amount));
  const double noise = coding.is_empty() ? 0 : std::sqrt(variance.value());
  model.noises.push_back(static_cast<float>(noise));
  std::vector<float> scores;
  RandomStream random(fit.model.seed, Purpose("trial scores"), model.noises.size());
  for (const Amount& amount : amounts) {
    if (residuals[amount.event] == 0 && noise > 0)
      residuals[amount.event] = residual(amount) / noise;
    scores.push_back(model.item_effects[amount.item] + model.noises.back() * bell_noise(random));
  }
  std::ranges::sort(scores);
  std::vector<int64_t> counts(coding.levels.size());
  for (const int32_t level : coding.level_of_cell) ++counts[level];
  // A border lies between two events' scores, and so is neither's own.
  const auto border = [&](int64_t rank) {
    rank = std::clamp<int64_t>(rank, 1, std::max<int64_t>(std::ssize(scores) - 1, 1));
    return std::midpoint(scores[rank - 1], scores[std::min(rank, std::ssize(scores) - 1)]);
  };
  for (int64_t level = 1, below = 0; level < coding.levels.size(); ++level) {
    sizes.lows.push_back(coding.levels.lows[level]);
    sizes.highs.push_back(coding.levels.highs[level]);
    model.lowest_scores.push_back(border(below));
    model.highest_scores.push_back(border(below += counts[level]));
  }
  model.first_levels.push_back(sizes.size());
}

}  // namespace

std::vector<int64_t> users_of(const Events& events) {
  std::vector<int64_t> users;
  for (int64_t user = 0; user < events.users(); ++user)
    users.resize(events.offsets[user + 1], user);
  return users;
}

AmountModel fit_amounts(const EventFit& fit, const ColumnSpec& spec, const RealCodes& signs,
                        std::span<const RealCodes> categories, Levels& sizes) {
  AmountModel model{.item_effects = {},
                    .noises = {},
                    .first_levels = {1},
                    .lowest_scores = {0},
                    .highest_scores = {0}};
  const Events& events = fit.sample.events;
  model.category =
      grouping_category(amounts_in(events, spec, signs.sampled, {}, sizes), fit.sampled_earlier);
  const RealCodes none;
  const RealCodes& category = model.category < 0 ? none : categories[model.category];
  const std::vector<Amount> amounts =
      amounts_in(events, spec, signs.sampled, category.sampled, sizes);
  std::vector<double> shifts(model.category < 0 ? 2
                                                : 2 * fit.sampled_earlier[model.category].levels);
  const double within = fit_shifts(amounts, fit.model.items(), shifts);
  const std::vector<int64_t> item_users =
      draw_item_effects(fit, amounts_in(fit.reference.events, spec, signs.own, category.own, sizes),
                        shifts, within, model.item_effects);

  sizes.lows = sizes.highs = {missing_cell};
  std::vector<double> residuals(events.size());
  std::vector<std::vector<Amount>> groups(shifts.size());
  for (const Amount& amount : amounts) groups[amount.group].push_back(amount);
  groups.push_back(amounts);
  for (const auto& group : groups) add_group(fit, spec, group, model, sizes, residuals);
  Mean likeness;
  for (size_t at = 1; at < amounts.size(); ++at) {
    const Amount& before = amounts[at - 1];
    if (before.user == amounts[at].user && before.item != amounts[at].item)
      likeness.add(residuals[before.event] * residuals[amounts[at].event]);
  }
  model.user_share = std::clamp(likeness.value(), 0.0, 1.0);
  pool_item_effects(fit.model, item_users, model.item_effects);
  return model;
}

void draw_amounts(const AmountModel& model, const Levels& sizes, const UserBlock& block,
                  Codes signs, std::span<const EarlierCategory> categories, uint64_t seed,
                  Cells& cells) {
  const Events& events = block.events;
  const Codes category = model.category < 0 ? Codes() : categories[model.category].codes;
  const auto user_weight = static_cast<float>(std::sqrt(model.user_share));
  const auto event_weight = static_cast<float>(std::sqrt(1 - model.user_share));
  const float* const tops = model.highest_scores.data();
  cells.resize(events.size());
  for (int64_t user = 0; user < events.users(); ++user) {
    RandomStream random(seed, Purpose("amounts"), block.first_user + user);
    const float own_noise = user_weight * bell_noise(random);
    for (int64_t at = events.offsets[user]; at < events.offsets[user + 1]; ++at) {
      cells[at] = signs[at] == missing_category ? missing_cell : 0;
      if (!has_size(signs[at]) || sizes.size() == 1) continue;
      size_t group = group_of(signs[at], category, at);
      if (model.first_levels[group] == model.first_levels[group + 1])
        group = model.noises.size() - 1;
      const float score = model.item_effects[events.items[at]] +
                          model.noises[group] * (own_noise + event_weight * bell_noise(random));
      const int64_t level = std::lower_bound(tops + model.first_levels[group],
                                             tops + model.first_levels[group + 1] - 1, score) -
                            tops;
      const float low = model.lowest_scores[level];
      const double size = sizes.cell_at(
          level,
          tops[level] > low ? std::clamp((score - low) / (tops[level] - low), 0.0F, 1.0F) : 0.5);
      cells[at] = signs[at] == negative_code ? 0 - size : size;
    }
  }
}

}  // namespace ratesynth::columns
