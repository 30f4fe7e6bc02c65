#pragma once

#include <array>

#include "columns/order/clock.hpp"
#include "columns/order/tuning.hpp"

// The steps of `Order::fit`. Those that take `ranks` are collective.
namespace ratesynth::columns {

/// Random real users, the same on every rank and in a random order.
struct EventSample {
  Events events;
  /// Their distinct items, in the order of their first visits.
  Events first_visits;
  /// Synthetic users with the same clusters and degrees, perhaps several times over.
  UserBlock matched;
};

/// Which items have figures of their own.
struct Support {
  /// The users that an item or a successor needs.
  int64_t min_users;
  /// The items from this one on take the means of all those from `first_pooled` on.
  int32_t first_rare;
  int32_t first_pooled;
};

/// Each user's distinct items in the order of their first visits, with the times of those.
Events first_visits_of(const Events& events, int32_t item_count);

/// Appends the row of each group of codes. An empty group takes the row of the nearest that is not.
void append_code_rows(std::vector<std::vector<uint8_t>> groups, CodeRows& rows);

/// Gives each small group the codes of its whole family: of so many groups in a row.
std::vector<std::vector<uint8_t>> pooled(std::vector<std::vector<uint8_t>> groups,
                                         size_t family_size);

/// Sets the model's span of time, the order's rhythm, and the periods of its timing.
void fit_calendar(const Events& sample, model::Model& model, Order& order);
/// Also sets the items' seasons and debuts.
void fit_lives(Collective& ranks, const Reference& reference, const Support& support,
               const model::Model& model, Order& order);
/// Sets the rest of the timing.
void fit_lifetimes_and_gaps(const EventSample& sample, const model::Model& model, Order& order);

CodeRows fit_pair_returns(const Events& sample, const Returns& returns);
Returns fit_returns(Collective& ranks, const Reference& reference, const EventSample& sample,
                    const Support& support, const model::Model& model);

Succession fit_succession(Collective& ranks, const Events& first_visits, const Support& support,
                          int32_t items);

/// Sets the chances, which the steps above leave at 0, so that matched users are like
/// the sample.
void calibrate_order(const EventSample& sample, const model::Model& model, Order& order);

/// An item and those that its user had next, or -1.
using Window = std::array<int32_t, 1 + most_steps>;
/// One for each event of the `users`, in the order of the items, and for one item of the users.
std::vector<Window> windows_of(const Events& visits, Range users, int64_t item_count);

/// How high the other users' steps rank the latest items of the `users`, given the items from
/// `least_back` to `most_steps` before each. Sequential recommenders are tested on those.
double next_item_score(const Events& visits, Range users, int32_t items, int64_t least_back);

/// For each item: the mean of what its users add, shrunk towards a prior.
class ItemMeans {
 public:
  explicit ItemMeans(int64_t items) : sums_(2 * items) {}

  void add(int32_t item, int64_t value) {
    sums_[2 * int64_t{item}] += value;
    ++sums_[2 * int64_t{item} + 1];
  }
  void sum_over(Collective& ranks) { ranks.allreduce(sums_, Reduction::sum); }

  int64_t users(int64_t item) const { return sums_[2 * item + 1]; }
  /// With too few users it is the prior alone, and says nothing of them.
  std::vector<uint8_t> means(double prior, const Support& support) const;

 private:
  std::vector<int64_t> sums_;
};

inline int64_t degree_classes(const model::Model& model) {
  return degree_class(std::ranges::max(model.degrees.keys)) + 1;
}

/// Replaces each empty group with a copy of the nearest that is not, or with `{{}}` if all are.
template <class T>
void fill_empty_groups(std::vector<std::vector<T>>& groups) {
  const auto filled =
      std::ranges::find_if(groups, [](const auto& group) { return !group.empty(); });
  groups.front() = filled != groups.end() ? *filled : std::vector<T>(1);
  for (size_t group = 1; group < groups.size(); ++group) {
    if (groups[group].empty()) groups[group] = groups[group - 1];
  }
}

/// The middle of part `index` of `parts` equal ones.
template <class T>
const T& quantile(std::span<const T> sorted, int64_t index, int64_t parts) {
  return sorted[(2 * index + 1) * std::ssize(sorted) / (2 * parts)];
}

}  // namespace ratesynth::columns
