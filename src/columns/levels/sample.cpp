#include "columns/levels/sample.hpp"

#include <numeric>

#include "ratesynth/core/random.hpp"
#include "ratesynth/model/trial_users.hpp"

namespace ratesynth::columns {
namespace {

/// Collective. The entries of all ranks, of which this one's `users` have those at `offsets`.
Events gather_entries(Collective& ranks, std::span<const int64_t> users,
                      const std::vector<int64_t>& offsets, std::span<const int32_t> items,
                      const Columns& columns, std::span<const ColumnSpec> specs) {
  const auto gather = [&]<class T>(std::span<const T> values, Buffer<T>& all) {
    for (const int64_t user : users)
      append(all, values.subspan(offsets[user], offsets[user + 1] - offsets[user]));
    all = gather_all(ranks, all).values;
  };
  std::vector<int64_t> lengths;
  for (const int64_t user : users) lengths.push_back(offsets[user + 1] - offsets[user]);
  Events all{offsets_of(gather_all(ranks, lengths).values), {}};
  gather(items, all.items);
  for (const ColumnSpec& spec : specs)
    std::visit([&]<class T>(Buffer<T>& values) { gather(columns.values<T>(spec), values); },
               all.column(spec));
  return all;
}

}  // namespace

UserBlock gather_users(Collective& ranks, const Reference& reference, const model::Fit& so_far,
                       int64_t entries) {
  constexpr double least_users = 2000;
  const model::Model& model = so_far.model;
  const double share = std::max(static_cast<double>(entries) /
                                    static_cast<double>(std::max(model.events, model.interactions)),
                                least_users / static_cast<double>(model.users));
  std::vector<int64_t> users;
  for (int64_t user = 0; user < reference.rows.users(); ++user) {
    RandomStream random(model.seed, Purpose("sampled columns"), reference.first_user + user);
    if (random.uniform() < share) users.push_back(user);
  }
  const Schema& schema = reference.schema;
  std::vector<int64_t> one_each(reference.rows.offsets.size());
  std::iota(one_each.begin(), one_each.end(), 0);
  Events profiles = gather_entries(ranks, users, one_each, so_far.cluster_of,
                                   reference.user_attributes, schema.user_columns);
  Events rows = gather_entries(ranks, users, reference.rows.offsets, reference.rows.items, {}, {});
  UserBlock sample;
  sample.clusters = std::move(profiles.items);
  sample.attributes = std::move(profiles.columns);
  sample.rows = {model.items(), std::move(rows.offsets), std::move(rows.items), {}};
  const Events& events = reference.events;
  if (schema.order)
    sample.events =
        gather_entries(ranks, users, events.offsets, events.items, events.columns, schema.columns);
  return sample;
}

UserBlock users_like(const UserBlock& sample, const model::Model& model) {
  // Enough to show a share to a few thousandths.
  constexpr int64_t least_users = 10'000;
  constexpr int64_t most_interactions = 1'000'000;
  UserBlock trial;
  trial.rows.item_count = model.items();
  do {
    append(trial.clusters, sample.clusters);
    trial.rows.add_rows(sample.rows, {0, sample.rows.users()});
  } while (trial.rows.users() < least_users && trial.rows.size() < most_interactions);
  const uint64_t seed = random_key(model.seed, Purpose("users like the sample"), 0)[0];
  model::draw_block(*make_sampler(model, seed), trial);
  return trial;
}

}  // namespace ratesynth::columns
