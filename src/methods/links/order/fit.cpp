#include <algorithm>
#include <numeric>

#include "methods/links/order/fit_steps.hpp"
#include "ratesynth/model/trial_users.hpp"

namespace ratesynth::methods::links {
namespace {

/// Collective.
EventSample gather_event_sample(Collective& ranks, const Reference& reference,
                                std::span<const int32_t> cluster_of, model::ItemSampler& sets,
                                const model::Model& model) {
  struct User {
    double lot;
    int64_t length;
    int64_t cluster;
  };
  const auto append = [](auto& array, auto part) {
    array.insert(array.end(), part.begin(), part.end());
  };
  const double share =
      std::max(static_cast<double>(most_sampled_events) / static_cast<double>(model.events),
               least_sampled_users / static_cast<double>(model.users));
  std::vector<User> users;
  Events mine;
  for (int64_t user = 0; user < reference.events.users(); ++user) {
    const double lot =
        RandomStream(model.seed, Purpose("sampled events"), reference.first_user + user).uniform();
    if (lot > share) continue;
    users.push_back({lot, reference.events.length(user), cluster_of[user]});
    append(mine.items, reference.events.items_of(user));
    append(mine.times(), reference.events.times_of(user));
  }
  const Buffer<User> all = gather_all(ranks, users).values;
  Events gathered{{0}, gather_all(ranks, mine.items).values};
  gathered.times() = gather_all(ranks, mine.times()).values;
  for (const User& user : all) gathered.offsets.push_back(gathered.size() + user.length);
  std::vector<int64_t> by_lot(all.size());
  std::iota(by_lot.begin(), by_lot.end(), 0);
  std::ranges::stable_sort(by_lot, {}, [&](int64_t user) { return all[user].lot; });

  EventSample sample;
  for (const int64_t user : by_lot) {
    append(sample.events.items, gathered.items_of(user));
    append(sample.events.times(), gathered.times_of(user));
    sample.events.offsets.push_back(std::ssize(sample.events.items));
  }
  sample.first_visits = first_visits_of(sample.events, model.items());
  UserBlock& twins = sample.twins;
  do {
    for (int64_t user = 0; user < std::ssize(by_lot); ++user) {
      twins.clusters.push_back(static_cast<int32_t>(all[by_lot[user]].cluster));
      twins.rows.offsets.push_back(twins.rows.size() + sample.first_visits.length(user));
    }
  } while (twins.rows.size() < least_twin_interactions &&
           twins.rows.users() < most_twin_copies * std::ssize(by_lot));
  model::draw_block(sets, twins);
  twins.rows.values.clear();
  return sample;
}

}  // namespace

Events first_visits_of(const Events& events, int32_t item_count) {
  Events visits;
  std::vector<int64_t> last_user(item_count, -1);
  for (int64_t user = 0; user < events.users(); ++user) {
    for (int64_t entry = events.offsets[user]; entry < events.offsets[user + 1]; ++entry) {
      if (std::exchange(last_user[events.items[entry]], user) == user) continue;
      visits.items.push_back(events.items[entry]);
      if (!events.times().empty()) visits.times().push_back(events.times()[entry]);
    }
    visits.offsets.push_back(std::ssize(visits.items));
  }
  return visits;
}

void append_code_rows(std::vector<std::vector<uint8_t>> groups, CodeRows& rows) {
  fill_empty_groups(groups);
  for (std::vector<uint8_t>& codes : groups) {
    std::ranges::sort(codes);
    for (int64_t place = 0; place < codes_in_a_row; ++place)
      rows.push_back(quantile<uint8_t>(codes, place, codes_in_a_row));
  }
}

Order fit_order(Collective& ranks, const Reference& reference, std::span<const int32_t> cluster_of,
                int64_t min_support, model::ItemSampler& sets, model::Model& model) {
  const EventSample sample = gather_event_sample(ranks, reference, cluster_of, sets, model);
  const bool has_repeats = model.timeline().repeats;
  const Events distinct = has_repeats ? first_visits_of(reference.events, model.items()) : Events();
  const Events& first_visits = has_repeats ? distinct : reference.events;
  Order order;
  if (reference.schema.has(time_column))
    order.timing = fit_timing(ranks, first_visits, sample, min_support, model);
  if (has_repeats) order.returns = fit_returns(ranks, reference, sample, min_support, model);
  order.succession = fit_succession(ranks, first_visits, min_support, model.items());
  calibrate_order(sample, model, order);
  return order;
}

}  // namespace ratesynth::methods::links
