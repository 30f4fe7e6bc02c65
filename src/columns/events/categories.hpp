#pragma once

#include <array>
#include <numeric>

#include "columns/levels/levels.hpp"

namespace ratesynth::columns {

/// A class and a level each fit a byte.
constexpr int32_t most_event_levels = 255;

/// Each event's level less 1, which is how a block holds a category.
using Codes = std::span<const int32_t>;

/// A log-linear model of an event's category: a level's weight is the product of its weights in
/// several rows, one for each factor. A negative weight vetoes a step that no funnel has,
/// the more firmly the nearer it is to 0.
struct CategoryModel {
  /// Users of one class have like rates, as do items.
  LookupTable<uint8_t> item_classes;
  /// By `activity_of`, the running chances of the users' classes.
  std::vector<float> class_chances;
  std::vector<float> weights;

  bool operator==(const CategoryModel&) const = default;
  void list(model::Fields& add) {
    add("item_classes", item_classes);
    add("class_chances", class_chances);
    add("weights", weights);
  }
};

/// A category that is drawn before another, and is a factor of it.
struct EarlierCategory {
  int32_t levels;
  Codes codes;
};

constexpr int32_t activities = 40;
/// By the user's number of items, and by their share of repeats.
inline int32_t activity_of(const UserBlock& block, int64_t user) {
  const int64_t degree = block.rows.degree(user);
  const int64_t length = block.events.length(user);
  const auto doublings =
      std::min<int64_t>(std::bit_width(static_cast<uint64_t>(degree)), activities / 4) - 1;
  return static_cast<int32_t>(4 * doublings + 4 * (length - degree) / length);
}

/// Finds each event's rows of weights. Repeats are drawn first, so it knows what follows too.
class Factors {
 public:
  /// The `coarse` ones serve
  /// where the finer, which know the visits left to the item as well, have too few events.
  enum Factor {
    everyone,
    user_class,
    item_class,
    done_before,
    coarse,
    previous = coarse,
    user_visits,
    item_visits,
    last_on_item,
    done_visits,
    count
  };
  static constexpr int32_t visit_counts = 4;

  Factors(int32_t levels, std::span<const EarlierCategory> earlier)
      : levels_(levels), earlier_(earlier), rows_(count + earlier.size()) {
    const std::array<int32_t, count> sizes{1,
                                           classes(),
                                           classes(),
                                           masks,
                                           2 * (levels + 1),
                                           classes() * visit_counts,
                                           classes() * visit_counts,
                                           2 * (levels + 1),
                                           masks * visit_counts};
    for (const int32_t size : sizes) starts_.push_back(starts_.back() + size);
    for (const EarlierCategory& category : earlier)
      starts_.push_back(starts_.back() + category.levels);
  }

  static bool is_history(int32_t factor) {
    return factor == done_before || factor == last_on_item || factor == done_visits;
  }
  int32_t levels() const { return levels_; }
  int32_t classes() const { return std::max(levels_, 24); }
  int32_t size() const { return static_cast<int32_t>(rows_.size()); }
  Range rows_of(int32_t factor) const { return {starts_[factor], starts_[factor + 1]}; }
  int64_t weights() const { return int64_t{starts_.back()} * levels_; }

  std::array<int32_t, coarse> coarse_rows(std::span<const int32_t> fine) const {
    const auto row = [&](Factor parent, Factor child) {
      return starts_[parent] + (fine[child - coarse] - starts_[child]) / visit_counts;
    };
    return {0, row(user_class, user_visits), row(item_class, item_visits),
            row(done_before, done_visits)};
  }
  /// Moves the coarse factors' weights into the finer ones', which alone are then drawn from.
  void fold(std::vector<float>& weights) const;

  /// `choose(event, rows)` returns the level of each of the user's events in turn. It gets the rows
  /// of the finer factors.
  template <class Choose>
  void walk(const Events& events, int64_t user, int32_t class_of_user, const uint8_t* item_classes,
            Choose choose) {
    const std::span<const int32_t> items = events.items_of(user);
    count_visits(items);
    // A copy, which no store in the loop can touch.
    std::array<int32_t, count> starts;
    std::copy_n(starts_.begin(), count, starts.begin());
    const int64_t first_event = events.offsets[user];
    int32_t* const rows = rows_.data();
    int32_t level = levels_;
    bool is_same = false;
    for (size_t at = 0; at < items.size(); ++at) {
      const int64_t event = first_event + static_cast<int64_t>(at);
      Visits& visits = *slots_[at];
      rows[previous] = starts[previous] + 2 * level + (is_same ? 1 : 0);
      is_same = at + 1 < items.size() && items[at + 1] == items[at];
      const int32_t left = std::min(--visits.left, visit_counts - 1);
      rows[user_visits] = starts[user_visits] + visit_counts * class_of_user + left;
      rows[item_visits] = starts[item_visits] + visit_counts * item_classes[items[at]] + left;
      rows[done_visits] = starts[done_visits] + visit_counts * visits.mask + left;
      rows[last_on_item] = starts[last_on_item] + 2 * visits.last + (is_same ? 1 : 0);
      for (size_t other = 0; other < earlier_.size(); ++other)
        rows[count + other] = starts_[count + other] + earlier_[other].codes[event] + 1;
      level = choose(event, std::span<const int32_t>(rows_).subspan(coarse));
      visits.last = static_cast<uint8_t>(level);
      visits.mask |= (1 << std::min(level, 8) >> 1) & (masks - 1);
    }
  }

 private:
  /// A bit for each of the commonest levels.
  static constexpr int32_t masks = 64;
  struct Visits {
    int32_t item = 0;
    /// A place is free again after the item's last visit.
    int32_t left = 0;
    uint8_t mask = 0;
    uint8_t last = 0;
  };

  void count_visits(std::span<const int32_t> items) {
    const int bits = std::max(static_cast<int>(std::bit_width(items.size())) + 1, 11);
    const size_t places = size_t{1} << bits;
    visits_.resize(std::max(visits_.size(), places));
    slots_.resize(items.size());
    const auto none = static_cast<uint8_t>(levels_);
    for (Visits* const table = visits_.data(); Visits * &slot : slots_) {
      const int32_t item = items[&slot - slots_.data()];
      size_t place = item * 0x9e3779b97f4a7c15 >> (64 - bits);
      // One test, since whether an item repeats cannot be predicted.
      while (int64_t{table[place].item ^ item} * table[place].left != 0)
        place = (place + 1) & (places - 1);
      slot = &table[place];
      *slot = {item, slot->left + 1, 0, none};
    }
  }

  int32_t levels_;
  std::span<const EarlierCategory> earlier_;
  std::vector<int32_t> starts_{0};
  std::vector<int32_t> rows_;
  /// A hash table of one user's items, which stays in the cache whatever the catalogue.
  std::vector<Visits> visits_;
  Buffer<Visits*> slots_;
};

/// Weighs the levels of one event after another.
class Chances {
 public:
  Chances(std::span<const float> weights, int32_t levels);

  /// Returns their sum.
  float weigh(std::span<const int32_t> rows) {
    constexpr size_t least_rows = Factors::count - Factors::coarse;
    Lanes sums{};
    for (size_t part = 0; part < parts_; ++part) {
      Lanes product = firm_[rows[0] * parts_ + part];
      const auto multiply = [&](const Lanes& weights) {
        for (size_t at = 0; at < lanes; ++at) product[at] *= weights[at];
      };
      for (size_t row = 1; row < least_rows; ++row) multiply(firm_[rows[row] * parts_ + part]);
      for (const int32_t row : rows.subspan(least_rows)) multiply(firm_[row * parts_ + part]);
      for (size_t at = 0; at < lanes; ++at) sums[at] += product[at];
      std::ranges::copy(product, &values_[part * lanes]);
    }
    const float sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    return sum > 0 ? sum : weigh_vetoes(rows);
  }
  float operator[](int64_t level) const { return values_[level]; }

 private:
  static constexpr size_t lanes = 4;
  using Lanes = std::array<float, lanes>;

  /// Every level has one, so the weakest give way.
  float weigh_vetoes(std::span<const int32_t> rows);

  std::span<const float> weights_;
  int32_t levels_;
  /// Of a row of `firm_`, where a veto is 0.
  size_t parts_;
  std::vector<Lanes> firm_;
  std::array<float, most_event_levels + lanes> values_{};
};

void draw_categories(const CategoryModel& model, Factors& factors, Chances& chances,
                     const UserBlock& block, uint64_t seed, Buffer<int32_t>& codes);

/// The same column in this rank's part of the reference and in a sample of all of it.
struct RealCodes {
  std::vector<int32_t> own;
  std::vector<int32_t> sampled;
};

/// What the fits of all kept columns work on.
struct EventFit {
  Collective& ranks;
  const Reference& reference;
  const model::Model& model;
  UserBlock sample;
  UserBlock trial;
  /// The categories so far, in the sample and among the trial users.
  std::vector<EarlierCategory> sampled_earlier = {};
  std::vector<EarlierCategory> trial_earlier = {};
};

/// Collective. It sets the codes of the trial users too.
CategoryModel fit_categories(const EventFit& fit, int32_t levels, const RealCodes& real,
                             Buffer<int32_t>& trial_codes);

/// For each row of counts of levels, a class drawn from its posterior in a mixture of multinomials.
std::vector<uint8_t> draw_classes(const model::Histograms& counts, const Factors& factors,
                                  uint64_t seed);

}  // namespace ratesynth::columns
