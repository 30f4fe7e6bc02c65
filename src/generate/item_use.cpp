#include <cmath>
#include <numeric>
#include <unordered_map>

#include "generate/catalogue.hpp"
#include "ratesynth/generate/growth.hpp"
#include "ratesynth/model/method.hpp"

namespace ratesynth::generate {
namespace {

constexpr double trial_interactions = 1'000'000;

/// The users that each item is expected to have in a dataset of the reference's size.
/// A method may flatten the head, so a trial gives the rates of the items that it sees often. The
/// others share the rest as they do in the reference.
std::vector<double> real_item_rates(const model::Model& model, uint64_t seed) {
  constexpr double least_telling_count = 200;
  const auto users = 1 + static_cast<int64_t>(trial_interactions / model.mean_degree());
  std::vector<double> rates(model.items());
  Generator(model, {.seed = seed}).for_each_block({0, users}, [&](const UserBlock& block) {
    for (const int32_t item : block.rows.items) ++rates[item];
  });
  const std::vector<int64_t> item_users = model.item_model->item_users(model);
  const double unit =
      static_cast<double>(model.interactions) / std::reduce(rates.begin(), rates.end());
  const auto is_rare = [&](int32_t item) {
    return static_cast<double>(item_users[item]) < least_telling_count * unit;
  };
  double rare_seen = 0;
  double rare_real = 0;
  for (int32_t item = 0; item < model.items(); ++item) {
    rates[item] *= unit;
    rare_seen += is_rare(item) ? rates[item] : 0;
    rare_real += is_rare(item) ? static_cast<double>(item_users[item]) : 0;
  }
  for (int32_t item = 0; item < model.items(); ++item) {
    if (is_rare(item))
      rates[item] = static_cast<double>(item_users[item]) * rare_seen / std::max(rare_real, 1.0);
  }
  return rates;
}

/// How many items come at each rate. A period decides which items are met at all, so a trial counts
/// them, and misses some of the rarest.
std::map<double, double> items_by_rate(const model::Model& model, const GeneratorOptions& options) {
  if (!options.period)
    return Catalogue(model, options).items_by_rate(real_item_rates(model, options.seed));
  const auto users = 1 + static_cast<int64_t>(4 * trial_interactions *
                                              active_share(model, options) / model.mean_degree());
  std::unordered_map<int32_t, double> counts;
  Generator(model, options).for_each_block({0, users}, [&](const UserBlock& block) {
    for (const int32_t item : block.rows.items) ++counts[item];
  });
  std::map<double, double> items;
  for (const auto& [item, count] : counts)
    ++items[count * static_cast<double>(model.users) / static_cast<double>(users)];
  return items;
}

}  // namespace

ItemUse use_of(std::vector<LikeItems> catalogue) {
  std::ranges::sort(catalogue, std::greater(), &LikeItems::users);
  ItemUse use;
  double interactions = 0;
  for (const auto [users, items] : catalogue) {
    use.items += users > 0 ? items : 0;
    interactions += users * items;
  }
  for (size_t top = 0; top < top_fractions.size(); ++top) {
    double left = std::max(1.0, std::round(top_fractions[top] * use.items));
    for (const auto [users, items] : catalogue) {
      const double taken = std::min(left, items);
      use.top_shares[top] += users * taken / interactions;
      left -= taken;
    }
  }
  return use;
}

ItemUse expected_use(const model::Model& model, const GeneratorOptions& options, int64_t users) {
  // Chance decides which of the rarer items lead, so their counts are spread as Poisson's are.
  constexpr double most_spread_mean = 40;
  constexpr int most_spread_count = 100;
  std::vector<LikeItems> catalogue;
  for (int count = 0; count <= most_spread_count; ++count) catalogue.push_back({1.0 * count, 0});
  for (const auto& [rate, items] : items_by_rate(model, options)) {
    const double mean = rate * static_cast<double>(users) / static_cast<double>(model.users);
    if (mean > most_spread_mean) {
      catalogue.push_back({mean, items});
      continue;
    }
    double chance = std::exp(-mean);
    for (int count = 1; count <= most_spread_count; ++count) {
      catalogue[count].items += items * (chance *= mean / count);
    }
  }
  return use_of(std::move(catalogue));
}

}  // namespace ratesynth::generate
