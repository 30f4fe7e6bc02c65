#include <cmath>
#include <numeric>

#include "methods/factors/fit_kernels.hpp"
#include "methods/factors/fit_steps.hpp"
#include "methods/factors/tuning.hpp"
#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/core/random.hpp"

namespace ratesynth::methods::factors {
namespace {

/// The items with an embedding of their own, rising.
std::vector<int32_t> choose_head(std::span<const int64_t> counts, int64_t interactions,
                                 const model::Floor& floor) {
  const int64_t least = std::max(
      {least_head_count, floor.group_size(), interactions / (head_share_divisor * max_embeddings)});
  std::vector<int32_t> head;
  for (int32_t item = 0; item < std::ssize(counts); ++item) {
    if (counts[item] >= least) head.push_back(item);
  }
  std::ranges::stable_sort(head, std::greater(), [&](int32_t item) { return counts[item]; });
  head.resize(std::min<size_t>(head.size(), max_head));
  std::ranges::sort(head);
  return head;
}

/// Collective. Draws each grouped item's group with log-odds of
/// (its users' summed vectors) . vectors[group] + (its count) * offsets[group].
/// Taking the likeliest group instead would keep all the rare items of a real user together.
void assign_groups(Collective& ranks, const ItemUsers& item_users,
                   std::span<const float> user_vectors, std::span<const float> vectors,
                   std::span<const float> offsets, RandomStream& random, Embeddings& embeddings) {
  const auto factor_count = static_cast<int32_t>(vectors.size() / offsets.size());
  // Each item reads its Gumbel noise from a place of its own in this.
  constexpr int64_t noise_places = 1 << 14;
  static const std::vector<float> quantiles = [] {
    std::vector<float> gumbels(noise_places + staggered(max_embeddings));
    for (double place = 0.5; float& gumbel : gumbels)
      gumbel = static_cast<float>(
          -portable_log(-portable_log(place++ / static_cast<double>(gumbels.size()))));
    return gumbels;
  }();
  std::vector<float> noise = quantiles;
  random.shuffle(std::span(noise));
  const uint64_t seed = random.bits();

  const int32_t columns = staggered(std::ssize(offsets));
  LookupTable<float> by_factor(factor_count * columns);
  for (size_t place = 0; place < vectors.size(); ++place) {
    by_factor[place % factor_count * columns + place / factor_count] = coarse(vectors[place]);
  }
  LookupTable<float> starts(offsets.begin(), offsets.end());
  starts.resize(columns, -1e30F);
  LookupTable<float> scores(product_rows * columns);
  LookupTable<float> means(product_rows * factor_count);

  const LookupTable<float> all_vectors = gather_on_node(ranks, user_vectors);
  const auto choose_groups = [&](Range items, int32_t* of_item) {
    const auto weight_of = [&](int64_t item) {
      return 1 / static_cast<float>(std::max(1U, embeddings.item_counts[item]));
    };
    for (int64_t item = items.begin; item < items.end; ++item) {
      if (embeddings.of_item[item] < embeddings.head) continue;
      const auto mean = std::span(means).subspan((item - items.begin) * factor_count, factor_count);
      sum_rows(item_users.users, item - item_users.items.begin, all_vectors.data(), mean);
      for (float& entry : mean) entry = coarse(entry * weight_of(item));
    }
    multiply({starts.data(), means.data(), by_factor.data(), scores.data(), product_rows,
              factor_count, columns});
    for (int64_t item = items.begin; item < items.end; ++item) {
      of_item[item] = embeddings.of_item[item];
      if (of_item[item] < embeddings.head) continue;
      const uint32_t place = random_key(seed, Purpose("latent group"), item)[0] % noise_places;
      of_item[item] =
          static_cast<int32_t>(embeddings.head) +
          place_of_highest(std::span(scores).subspan((item - items.begin) * columns, columns),
                           &noise[place], weight_of(item));
    }
  };
  embeddings.of_item =
      table_from_all<int32_t>(ranks, std::ssize(embeddings.of_item), [&](int32_t* of_item) {
        const Range own = item_users.items;
        for (int64_t first = own.begin; first < own.end; first += product_rows)
          choose_groups(overlap({first, first + product_rows}, own), of_item);
      });
}

/// Collective. Renumbers the embeddings that hold an item, and returns their old numbers.
std::vector<int32_t> drop_empty_embeddings(Collective& ranks, Embeddings& embeddings) {
  const int32_t factor_count = embeddings.factor_count();
  std::vector<int32_t> new_number(embeddings.size());
  std::vector<int64_t> items(embeddings.size());
  for (auto [item, end] = even_share(std::ssize(embeddings.of_item), ranks.size(), ranks.rank());
       item < end; ++item)
    ++items[embeddings.of_item[item]];
  ranks.allreduce(items, Reduction::sum);
  std::vector<int32_t> kept;
  for (int32_t embedding = 0; embedding < embeddings.size(); ++embedding) {
    if (items[embedding] == 0) continue;
    const auto place = static_cast<int32_t>(kept.size());
    new_number[embedding] = place;
    embeddings.biases[place] = embeddings.biases[embedding];
    for (int32_t factor = 0; factor < factor_count; ++factor) {
      embeddings.vectors[place * factor_count + factor] =
          embeddings.vectors[embedding * factor_count + factor];
    }
    kept.push_back(embedding);
  }
  NodeTables(ranks).split(std::ssize(embeddings.of_item), [&](int64_t item) {
    embeddings.of_item[item] = new_number[embeddings.of_item[item]];
  });
  embeddings.biases.resize(kept.size());
  embeddings.vectors.resize(kept.size() * factor_count);
  return kept;
}

/// Collective. The directions of the users of `groups` grouped items, spread evenly over the
/// interactions with such items.
Buffer<float> seed_directions(Collective& ranks, const ItemUsers& item_users,
                              std::span<const float> user_vectors, int32_t factor_count,
                              const Embeddings& embeddings, int64_t groups, int64_t grouped_count,
                              RandomStream& random) {
  const LookupTable<float> all_vectors = gather_on_node(ranks, user_vectors);
  std::vector<float> sum(factor_count);
  std::vector<float> own;
  for (int64_t item = 0, passed = random.below(grouped_count); item < item_users.items.end;
       ++item) {
    if (embeddings.of_item[item] < embeddings.head) continue;
    passed += embeddings.item_counts[item] * groups;
    if (passed < grouped_count) continue;
    passed %= grouped_count;
    if (!item_users.items.contains(item)) continue;
    sum_rows(item_users.users, item - item_users.items.begin, all_vectors.data(), sum);
    const double length = std::sqrt(std::inner_product(sum.begin(), sum.end(), sum.begin(), 1e-12));
    for (const float entry : sum) own.push_back(static_cast<float>(seed_length * entry / length));
  }
  return gather_all(ranks, own).values;
}

double log_count(double count) { return portable_log(std::max(count, 0.5)); }

}  // namespace

double head_share(std::span<const int64_t> item_counts, const model::Floor& floor) {
  const int64_t interactions = std::accumulate(item_counts.begin(), item_counts.end(), int64_t{0});
  int64_t in_head = 0;
  for (const int32_t item : choose_head(item_counts, interactions, floor))
    in_head += item_counts[item];
  return static_cast<double>(in_head) / static_cast<double>(interactions);
}

Embeddings make_embeddings(Collective& ranks, const ItemUsers& item_users,
                           std::span<const float> user_vectors, int32_t factor_count,
                           std::span<const int64_t> item_counts, const model::Floor& floor,
                           RandomStream& random) {
  const int64_t interactions = std::accumulate(item_counts.begin(), item_counts.end(), int64_t{0});
  const std::vector<int32_t> head = choose_head(item_counts, interactions, floor);
  Embeddings embeddings;
  embeddings.head = std::ssize(head);
  const NodeTables node(ranks);
  embeddings.item_counts = node.tabulate(std::ssize(item_counts), [&](int64_t item) {
    return static_cast<uint32_t>(item_counts[item]);
  });
  embeddings.of_item = node.tabulate(
      std::ssize(item_counts), [&](int64_t) { return static_cast<int32_t>(embeddings.head); });
  node.split(embeddings.head, [&](int64_t embedding) {
    embeddings.of_item[head[embedding]] = static_cast<int32_t>(embedding);
  });
  int64_t grouped_count = interactions;
  for (const int32_t item : head) grouped_count -= item_counts[item];

  int64_t groups = std::min({int64_t{max_embeddings - padded(embeddings.head)},
                             grouped_count / least_mean_group_count,
                             (std::ssize(item_counts) - embeddings.head) / 2});
  if (groups > 1) {
    const auto directions = seed_directions(ranks, item_users, user_vectors, factor_count,
                                            embeddings, groups, grouped_count, random);
    groups = std::ssize(directions) / factor_count;
    assign_groups(ranks, item_users, user_vectors, directions, std::vector<float>(groups), random,
                  embeddings);
  }
  embeddings.biases.resize(embeddings.head + std::max<int64_t>(groups, 1));
  embeddings.vectors.resize(embeddings.biases.size() * factor_count);
  drop_empty_embeddings(ranks, embeddings);

  const std::vector<int64_t> counts = embedding_sums(ranks, embeddings, embeddings.item_counts);
  for (int32_t embedding = 0; embedding < embeddings.size(); ++embedding) {
    embeddings.biases[embedding] =
        static_cast<float>(log_count(static_cast<double>(counts[embedding])) -
                           log_count(static_cast<double>(interactions)));
  }
  return embeddings;
}

std::vector<int32_t> regroup(Collective& ranks, const ItemUsers& item_users,
                             std::span<const float> user_vectors,
                             std::span<const double> expected_counts, RandomStream& random,
                             Embeddings& embeddings) {
  // The bias at which each group would expect one interaction.
  std::vector<float> unit_biases;
  for (int64_t embedding = embeddings.head; embedding < embeddings.size(); ++embedding) {
    unit_biases.push_back(
        static_cast<float>(embeddings.biases[embedding] - log_count(expected_counts[embedding])));
  }
  if (unit_biases.size() > 1) {
    assign_groups(
        ranks, item_users, user_vectors,
        std::span(embeddings.vectors).subspan(embeddings.head * embeddings.factor_count()),
        unit_biases, random, embeddings);
  }
  const std::vector<int64_t> counts = embedding_sums(ranks, embeddings, embeddings.item_counts);
  for (int64_t embedding = embeddings.head; embedding < embeddings.size(); ++embedding) {
    embeddings.biases[embedding] =
        static_cast<float>(unit_biases[embedding - embeddings.head] +
                           log_count(static_cast<double>(counts[embedding])));
  }
  return drop_empty_embeddings(ranks, embeddings);
}

}  // namespace ratesynth::methods::factors
