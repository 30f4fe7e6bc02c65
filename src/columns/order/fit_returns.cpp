#include <algorithm>

#include "columns/order/fit_steps.hpp"

namespace ratesynth::columns {
namespace {

/// Collective.
std::vector<uint8_t> stickiness_of(Collective& ranks, const Reference& reference,
                                   const Support& support) {
  const int32_t items = reference.rows.item_count;
  ItemMeans means(items);
  std::vector<int32_t> visits(items);
  int64_t total = 0;
  for (int64_t user = 0; user < reference.rows.users(); ++user) {
    for (const int32_t item : reference.events.items_of(user)) ++visits[item];
    for (const int32_t item : reference.rows.row(user)) {
      const int64_t came_back = std::min(std::exchange(visits[item], 0) - 1, most_counted_returns) *
                                255 / most_counted_returns;
      means.add(item, came_back);
      total += came_back;
    }
  }
  means.sum_over(ranks);
  const double common =
      static_cast<double>(reduce(ranks, total)) / static_cast<double>(reference.total_interactions);
  return means.means(common, support);
}

}  // namespace

Returns fit_returns(Collective& ranks, const Reference& reference, const EventSample& sample,
                    const Support& support, const model::Model& model) {
  std::vector<std::vector<uint8_t>> rates(degree_classes(model));
  for (int64_t user = 0; user < sample.events.users(); ++user) {
    const int64_t degree = sample.first_visits.length(user);
    const int64_t rate =
        (return_rate_unit * (sample.events.length(user) - degree) + degree / 2) / degree;
    // Once for each item, so that the rates times the degrees add up to the real returns.
    std::vector<uint8_t>& group = rates[degree_class(degree)];
    group.insert(group.end(), degree, log_code(std::min(rate, most_ticks)));
  }
  Returns returns;
  append_code_rows(std::move(rates), returns.rates);
  returns.stickiness = stickiness_of(ranks, reference, support);
  if (model.floor.min_users > 1) {
    for (int64_t user = 0; user < reference.events.users(); ++user)
      returns.most_events = std::max(returns.most_events, reference.events.length(user));
    returns.most_events = reduce(ranks, returns.most_events, Reduction::max);
  }
  return returns;
}

CodeRows fit_pair_returns(const Events& sample, const Returns& returns) {
  std::vector<std::vector<uint8_t>> rows(return_classes * return_classes);
  std::vector<int64_t> visits(returns.stickiness.size());
  for (int64_t user = 0; user < sample.users(); ++user) {
    int64_t degree = 0;
    for (const int32_t item : sample.items_of(user)) degree += visits[item]++ == 0 ? 1 : 0;
    for (const int32_t item : sample.items_of(user)) {
      if (visits[item] == 0) continue;
      rows[Returns::row_of(sample.length(user), degree, returns.stickiness[item])].push_back(
          log_code(std::exchange(visits[item], 0) - 1));
    }
  }
  CodeRows codes;
  append_code_rows(pooled(std::move(rows), return_classes), codes);
  return codes;
}

}  // namespace ratesynth::columns
