// Fits the weights by iterative proportional fitting.

#include <numeric>

#include "columns/events/categories.hpp"

namespace ratesynth::columns {
namespace {

constexpr int sweeps = 6;
constexpr int calibration_rounds = 4;
/// Events that pull a weight towards 1.
constexpr double prior_events = 0.5;
/// A step that chance would have given so many events, and that too few users took, is ruled out.
constexpr double telling_events = 10;
/// That of an earlier category: an event must make sense by itself, whatever came before.
constexpr float firmest_veto = -1e-35F;

model::Histograms count_levels(const std::vector<int64_t>& offsets, const auto& codes) {
  model::Histograms counts;
  model::Tally tally;
  for (size_t row = 0; row + 1 < offsets.size(); ++row) {
    for (int64_t at = offsets[row]; at < offsets[row + 1]; ++at)
      tally.add(static_cast<int32_t>(codes[at]) + 1);
    tally.move_into(counts);
  }
  return counts;
}

std::vector<double> level_shares(Codes codes, int32_t levels) {
  std::vector<double> shares(levels);
  for (const int32_t code : codes) shares[code + 1] += 1 / static_cast<double>(codes.size());
  return shares;
}

/// An activity that too few users have takes the chances of all.
std::vector<float> class_chances_of(const UserBlock& sample, std::span<const uint8_t> class_of,
                                    int32_t classes, int64_t min_users) {
  std::vector<std::vector<float>> counts(activities + 1, std::vector<float>(classes));
  for (int64_t user = 0; user < sample.rows.users(); ++user) {
    ++counts[activity_of(sample, user)][class_of[user]];
    ++counts[activities][class_of[user]];
  }
  for (auto& row : counts) std::partial_sum(row.begin(), row.end(), row.begin());
  std::vector<float> chances;
  for (const auto& own : std::span(counts).first(activities)) {
    const auto& row = own.back() >= static_cast<float>(2 * min_users) ? own : counts[activities];
    for (const float count : row) chances.push_back(count / row.back());
  }
  return chances;
}

class WeightFit {
 public:
  WeightFit(const Factors& factors, std::vector<double> shares, int64_t min_users)
      : factors_(factors),
        shares_(std::move(shares)),
        min_users_(min_users),
        cells_(factors.weights()) {}

  void observe(int64_t user, std::span<const int32_t> rows, int32_t level) {
    std::ranges::copy(factors_.coarse_rows(rows), std::back_inserter(rows_));
    rows_.insert(rows_.end(), rows.begin(), rows.end());
    for (const int32_t row : std::span(rows_).last(factors_.size())) {
      Cell& cell = cells_[row * shares_.size() + level];
      ++cell.events;
      cell.users += std::exchange(cell.last_user, user) != user ? 1 : 0;
    }
  }

  std::vector<float> weights() {
    weights_.assign(cells_.size(), 1);
    std::ranges::copy(shares_, weights_.begin());
    for (int sweep = 0; sweep <= sweeps; ++sweep) {
      for (int32_t factor = 1; factor < factors_.size(); ++factor) {
        if (sweep > 0) expect(factor);
        const Range rows = factors_.rows_of(factor);
        for (int64_t row = rows.begin; row < rows.end; ++row)
          sweep > 0 ? update(row) : rule_out(row, factor);
      }
    }
    factors_.fold(weights_);
    return weights_;
  }

 private:
  /// A level in a row. Those that too few users have share one weight.
  struct Cell {
    double events = 0;
    int64_t users = 0;
    int64_t last_user = -1;
    double expected = 0;
    bool is_fixed = false;
  };
  std::span<Cell> cells_in(int64_t row) {
    return std::span(cells_).subspan(row * shares_.size(), shares_.size());
  }
  float& weight_of(const Cell& cell) { return weights_[&cell - cells_.data()]; }
  bool is_rare(const Cell& cell) const { return cell.users < min_users_; }

  /// Outside an item's history, a single level that is missing may be a matter of taste.
  void rule_out(int64_t row, int32_t factor) {
    const bool is_history = Factors::is_history(factor);
    const std::span<Cell> cells = cells_in(row);
    const bool is_unknown =
        std::ranges::all_of(cells, [&](const Cell& cell) { return is_rare(cell); });
    double events = 0;
    for (const Cell& cell : cells) events += cell.events;
    Cell pool;
    for (size_t level = 0; level < cells.size(); ++level) {
      cells[level].expected = events * shares_[level];
      if (!is_rare(cells[level])) continue;
      pool.users += cells[level].users;
      pool.expected += cells[level].expected;
    }
    for (Cell& cell : cells) {
      const double evidence = is_rare(pool) ? pool.expected : is_history ? cell.expected : 0;
      const bool is_avoided = !is_unknown && is_rare(cell) && evidence >= telling_events;
      const bool is_unused = shares_[&cell - cells.data()] == 0;
      cell.is_fixed = is_unknown || is_avoided || is_unused;
      if (is_avoided)
        weight_of(cell) = factor >= Factors::count
                              ? firmest_veto
                              : static_cast<float>(-1 / (evidence * evidence * evidence));
      if (is_unused) weight_of(cell) = 0;
      if (is_rare(cell) && is_rare(pool)) cell.events = 0;
    }
  }

  void expect(int32_t factor) {
    for (Cell& cell : cells_) cell.expected = 0;
    Chances chances(weights_, factors_.levels());
    for (size_t at = 0; at < rows_.size(); at += factors_.size()) {
      const double scale = 1.0 / chances.weigh(std::span(rows_).subspan(at, factors_.size()));
      for (int64_t level = 0; Cell & cell : cells_in(rows_[at + factor]))
        cell.expected += chances[level++] * scale;
    }
  }

  void update(int64_t row) {
    Cell pool;
    for (Cell& cell : cells_in(row)) {
      if (cell.is_fixed) continue;
      cell.expected /= weight_of(cell);
      if (!is_rare(cell)) continue;
      pool.events += cell.events;
      pool.expected += cell.expected;
    }
    for (Cell& cell : cells_in(row)) {
      const Cell& counts = is_rare(cell) ? pool : cell;
      if (!cell.is_fixed)
        weight_of(cell) =
            static_cast<float>((counts.events + prior_events) / (counts.expected + prior_events));
    }
  }

  const Factors& factors_;
  std::vector<double> shares_;
  int64_t min_users_;
  std::vector<Cell> cells_;
  /// Those of each event.
  std::vector<int32_t> rows_;
  std::vector<float> weights_;
};

}  // namespace

void Factors::fold(std::vector<float>& weights) const {
  for (const auto& [parent, child] : {std::pair(user_class, user_visits),
                                      {item_class, item_visits},
                                      {done_before, done_visits}}) {
    for (int32_t at = 0; at < (starts_[child + 1] - starts_[child]) * levels_; ++at) {
      const int32_t level = at % levels_;
      float& fine = weights[starts_[child] * levels_ + at];
      const float own = weights[(starts_[parent] + at / levels_ / visit_counts) * levels_ + level];
      fine = (fine < 0 && own < 0 ? std::max(fine, own) : fine * own) *
             (parent == user_class ? weights[level] : 1);
    }
  }
}

CategoryModel fit_categories(const EventFit& fit, int32_t levels, const RealCodes& real,
                             Buffer<int32_t>& trial_codes) {
  const model::Model& model = fit.model;
  const Events& sampled = fit.sample.events;
  const Events& own = fit.reference.events;
  Factors factors(levels, fit.sampled_earlier);
  const std::vector<uint8_t> user_classes =
      draw_classes(count_levels(sampled.offsets, real.sampled), factors, model.seed);
  const Interactions by_item =
      transposed({model.items(), own.offsets, own.items, {real.own.begin(), real.own.end()}});
  const std::vector<uint8_t> item_classes =
      draw_classes(sum_histograms(fit.ranks, count_levels(by_item.offsets, by_item.values)),
                   factors, ~model.seed);

  const std::vector<double> shares = level_shares(real.sampled, levels);
  WeightFit weights(factors, shares, model.floor.min_users);
  for (int64_t user = 0; user < sampled.users(); ++user) {
    factors.walk(sampled, user, user_classes[user], item_classes.data(),
                 [&](int64_t event, auto rows) {
                   weights.observe(user, rows, real.sampled[event] + 1);
                   return real.sampled[event] + 1;
                 });
  }
  CategoryModel result{
      {item_classes.begin(), item_classes.end()},
      class_chances_of(fit.sample, user_classes, factors.classes(), model.floor.min_users),
      weights.weights()};
  // The rare items keep their classes as a whole, and none its own.
  const std::span rare = std::span(result.item_classes).subspan(model.first_rare_item());
  std::ranges::sort(rare);
  RandomStream(model.seed, Purpose("classes of rare items"), 0).shuffle(rare);

  // Synthetic users do not repeat items quite as real ones do.
  Factors trial_factors(levels, fit.trial_earlier);
  for (int round = 0;; ++round) {
    Chances chances(result.weights, levels);
    draw_categories(result, trial_factors, chances, fit.trial,
                    model.seed + fit.trial_earlier.size(), trial_codes);
    if (round == calibration_rounds) return result;
    const std::vector<double> drawn = level_shares(trial_codes, levels);
    const Range rows = factors.rows_of(Factors::user_visits);
    for (int64_t at = rows.begin * levels; at < rows.end * levels; ++at)
      result.weights[at] *= static_cast<float>(
          std::clamp(shares[at % levels] / (drawn[at % levels] + 1e-9), 0.25, 4.0));
  }
}

}  // namespace ratesynth::columns
