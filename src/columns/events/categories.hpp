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
    const int32_t* const starts = starts_.data();
    int32_t* const rows = rows_.data();
    int32_t level = levels_;
    bool is_same = false;
    for (size_t at = 0; at < items.size(); ++at) {
      const int64_t event = events.offsets[user] + static_cast<int64_t>(at);
      Visits& visits = visits_[slots_[at]];
      rows[previous] = starts[previous] + 2 * level + (is_same ? 1 : 0);
      is_same = at + 1 < items.size() && items[at + 1] == items[at];
      const int32_t left = std::min(--visits.left, visit_counts - 1);
      rows[user_visits] = starts[user_visits] + visit_counts * class_of_user + left;
      rows[item_visits] = starts[item_visits] + visit_counts * item_classes[items[at]] + left;
      rows[done_visits] = starts[done_visits] + visit_counts * visits.mask + left;
      rows[last_on_item] = starts[last_on_item] + 2 * visits.last + (is_same ? 1 : 0);
      for (size_t other = 0; other < earlier_.size(); ++other)
        rows[count + other] = starts[count + other] + earlier_[other].codes[event] + 1;
      visits.last = level = choose(event, std::span<const int32_t>(rows_).subspan(coarse));
      visits.mask |= (1 << std::min(level, 8) >> 1) & (masks - 1);
    }
  }

 private:
  /// A bit for each of the commonest levels.
  static constexpr int32_t masks = 64;
  struct Visits {
    int32_t item;
    int32_t left;
    int32_t mask;
    int32_t last;
  };

  void count_visits(std::span<const int32_t> items) {
    const int bits = static_cast<int>(std::bit_width(items.size())) + 1;
    visits_.assign(size_t{1} << bits, {-1, 0, 0, levels_});
    slots_.resize(items.size());
    for (size_t at = 0; at < items.size(); ++at) {
      size_t slot = items[at] * 0x9e3779b97f4a7c15 >> (64 - bits);
      while (visits_[slot].item != items[at] && visits_[slot].left != 0)
        slot = (slot + 1) & (visits_.size() - 1);
      visits_[slot].item = items[at];
      ++visits_[slot].left;
      slots_[at] = slot;
    }
  }

  int32_t levels_;
  std::span<const EarlierCategory> earlier_;
  std::vector<int32_t> starts_{0};
  std::vector<int32_t> rows_;
  /// A hash table of one user's items, which stays in the cache whatever the catalogue.
  std::vector<Visits> visits_;
  Buffer<size_t> slots_;
};

/// Weighs the levels of one event after another.
class Chances {
 public:
  Chances(std::span<const float> weights, int32_t levels)
      : weights_(weights), firm_(weights.size() + stride), levels_(levels) {
    std::ranges::transform(weights, firm_.begin(),
                           [](float weight) { return std::max(weight, 0.0F); });
  }

  /// Returns their sum.
  float weigh(std::span<const int32_t> rows) {
    for (int32_t first = 0; first < levels_; first += stride) {
      std::array<float, stride> product;
      std::copy_n(&firm_[first + rows[0] * levels_], stride, product.begin());
      for (const int32_t row : rows.subspan(1)) {
        const float* weights = &firm_[first + row * levels_];
        for (int32_t at = 0; at < stride; ++at) product[at] *= weights[at];
      }
      std::ranges::copy(product, &values_[first]);
    }
    const float sum = std::accumulate(values_.begin(), values_.begin() + levels_, 0.0F);
    return sum > 0 ? sum : weigh_vetoes(rows);
  }
  float operator[](int64_t level) const { return values_[level]; }

 private:
  static constexpr int32_t stride = 8;

  /// Every level has one, so the weakest give way.
  float weigh_vetoes(std::span<const int32_t> rows);

  std::span<const float> weights_;
  std::vector<float> firm_;
  int32_t levels_;
  std::array<float, most_event_levels + stride> values_{};
};

void draw_categories(const CategoryModel& model, Factors& factors, const UserBlock& block,
                     uint64_t seed, Buffer<int32_t>& codes);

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
