#include <algorithm>
#include <numeric>

#include "columns/order/fit_steps.hpp"
#include "ratesynth/model/trial_users.hpp"

namespace ratesynth::columns {
namespace {

/// Collective.
EventSample gather_event_sample(Collective& ranks, const Reference& reference,
                                const model::Fit& so_far) {
  const model::Model& model = so_far.model;
  struct User {
    double lot;
    int64_t length;
    int64_t cluster;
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
    users.push_back({lot, reference.events.length(user), so_far.cluster_of[user]});
    mine.add_users(reference.events, {user, user + 1});
  }
  const Buffer<User> all = gather_all(ranks, users).values;
  Events gathered{{0}, gather_all(ranks, mine.items).values};
  gathered.times() = gather_all(ranks, mine.times()).values;
  for (const User& user : all) gathered.offsets.push_back(gathered.size() + user.length);
  std::vector<int64_t> by_lot(all.size());
  std::iota(by_lot.begin(), by_lot.end(), 0);
  std::ranges::stable_sort(by_lot, {}, [&](int64_t user) { return all[user].lot; });

  EventSample sample;
  for (const int64_t user : by_lot) sample.events.add_users(gathered, {user, user + 1});
  sample.first_visits = first_visits_of(sample.events, model.items());
  UserBlock& matched = sample.matched;
  do {
    for (int64_t user = 0; user < std::ssize(by_lot); ++user) {
      matched.clusters.push_back(static_cast<int32_t>(all[by_lot[user]].cluster));
      matched.rows.offsets.push_back(matched.rows.size() + sample.first_visits.length(user));
    }
  } while (matched.rows.size() < least_matched_interactions &&
           matched.rows.users() < most_matched_copies * std::ssize(by_lot));
  const uint64_t seed = random_key(model.seed, Purpose("matched users"), 0)[0];
  model::draw_block(*model.item_model->make_sampler(model, seed, NodeTables(ranks)), matched);
  matched.rows.values.clear();
  return sample;
}

}  // namespace

Events first_visits_of(const Events& events, int32_t item_count) {
  Events visits;
  std::vector<int64_t> last_user(item_count, -1);
  std::vector<int64_t> entries;
  for (int64_t user = 0; user < events.users(); ++user) {
    entries.clear();
    for (int64_t entry = events.offsets[user]; entry < events.offsets[user + 1]; ++entry) {
      if (std::exchange(last_user[events.items[entry]], user) != user) entries.push_back(entry);
    }
    visits.add_user(events, entries);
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

std::vector<std::vector<uint8_t>> pooled(std::vector<std::vector<uint8_t>> groups,
                                         size_t family_size) {
  std::vector<std::vector<uint8_t>> families(groups.size() / family_size);
  for (size_t group = 0; group < groups.size(); ++group)
    std::ranges::copy(groups[group], std::back_inserter(families[group / family_size]));
  fill_empty_groups(families);
  for (size_t group = 0; group < groups.size(); ++group) {
    if (std::ssize(groups[group]) < least_context_codes)
      groups[group] = families[group / family_size];
  }
  return groups;
}

std::vector<uint8_t> ItemMeans::means(double prior, const Support& support) const {
  const auto mean_of = [&](int64_t sum, int64_t count) {
    const double mean = count < support.min_users
                            ? prior
                            : (static_cast<double>(sum) + prior_item_users * prior) /
                                  (static_cast<double>(count) + prior_item_users);
    return static_cast<uint8_t>(std::clamp(mean + 0.5, 0.0, 255.0));
  };
  const int64_t items = std::ssize(sums_) / 2;
  int64_t pooled_sum = 0;
  int64_t pooled_count = 0;
  for (int64_t item = support.first_pooled; item < items; ++item) {
    pooled_sum += sums_[2 * item];
    pooled_count += users(item);
  }
  std::vector<uint8_t> all(items, mean_of(pooled_sum, pooled_count));
  for (int64_t item = 0; item < support.first_rare; ++item)
    all[item] = mean_of(sums_[2 * item], users(item));
  return all;
}

void Order::fit(Collective& ranks, const Reference& reference, const model::FitOptions& options,
                model::Fit& so_far, Log& log) {
  if (!reference.schema.order) return;
  log.phase("order");
  model::Model& model = so_far.model;
  model.events = reduce(ranks, reference.events.size());
  model.successor_support = options.link_support();
  const Support support{model.successor_support, model.first_rare_item(),
                        first_pooled_item(ranks, reference, model.floor)};
  const EventSample sample = gather_event_sample(ranks, reference, so_far);
  const bool has_repeats = model.has_repeats();
  const Events distinct = has_repeats ? first_visits_of(reference.events, model.items()) : Events();
  const Events& first_visits = has_repeats ? distinct : reference.events;
  if (reference.schema.has(time_column)) {
    fit_calendar(sample.events, model, *this);
    fit_lives(ranks, reference, support, model, *this);
    fit_lifetimes_and_gaps(sample, model, *this);
  }
  if (has_repeats) {
    returns = fit_returns(ranks, reference, sample, support, model);
    pair_returns = fit_pair_returns(sample.events, returns);
  }
  succession = fit_succession(ranks, first_visits, support, model.items());
  calibrate_order(sample, model, *this);
}

}  // namespace ratesynth::columns
