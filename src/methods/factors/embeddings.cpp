#include <cmath>
#include <numeric>

#include "methods/factors/fit_kernels.hpp"
#include "methods/factors/fit_steps.hpp"
#include "methods/factors/item_sums.hpp"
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
void assign_groups(Collective& ranks, const Interactions& rows, std::span<const float> user_vectors,
                   std::span<const float> vectors, std::span<const float> offsets,
                   RandomStream& random, Embeddings& embeddings) {
  const auto factor_count = static_cast<int32_t>(vectors.size() / offsets.size());
  // Each item reads its Gumbel noise from a place of its own in this.
  constexpr int64_t noise_places = 1 << 14;
  std::vector<float> noise(noise_places + max_embeddings);
  for (float& gumbel : noise) gumbel = static_cast<float>(-portable_log(random.exponential()));
  const uint64_t seed = random.bits();

  const int32_t columns = padded(std::ssize(offsets));
  LookupTable<float> by_factor(factor_count * columns);
  for (size_t place = 0; place < vectors.size(); ++place) {
    by_factor[place % factor_count * columns + place / factor_count] = vectors[place];
  }
  LookupTable<float> starts(offsets.begin(), offsets.end());
  starts.resize(columns, -1e30F);
  LookupTable<float> scores(product_rows * columns);
  LookupTable<float> means(product_rows * factor_count);

  for (ItemSums sums(ranks, rows, user_vectors, factor_count); sums.next_chunk();) {
    const Range share = sums.owned();
    std::vector<int32_t> chosen;
    for (int64_t first = share.begin; first < share.end; first += product_rows) {
      const int64_t batch = std::min<int64_t>(product_rows, share.end - first);

      for (int64_t line = 0; line < batch; ++line) {
        const int64_t item = first + line;
        const auto count = static_cast<float>(std::max(1U, embeddings.item_counts[item]));
        std::ranges::transform(sums.of(item), &means[line * factor_count],
                               [&](float sum) { return sum / count; });
      }
      multiply({starts.data(), means.data(), by_factor.data(), scores.data(), product_rows,
                factor_count, columns});
      for (int64_t line = 0; line < batch; ++line) {
        const int64_t item = first + line;
        const uint32_t place = random_key(seed, Purpose("latent group"), item)[0] % noise_places;
        chosen.push_back(
            place_of_highest(std::span(scores).subspan(line * columns, columns), &noise[place],
                             1 / static_cast<float>(std::max(1U, embeddings.item_counts[item]))));
      }
    }
    int64_t item = sums.chunk().begin;
    for (const int32_t group : gather_all(ranks, chosen).values) {
      int32_t& embedding = embeddings.of_item[item++];
      if (embedding >= embeddings.head) embedding = static_cast<int32_t>(embeddings.head) + group;
    }
  }
}

/// Renumbers the embeddings that hold an item, and returns their old numbers.
std::vector<int32_t> drop_empty_embeddings(Embeddings& embeddings) {
  const int32_t factor_count = embeddings.factor_count();
  std::vector<int32_t> new_number(embeddings.size());
  for (const int32_t embedding : embeddings.of_item) new_number[embedding] = 1;
  std::vector<int32_t> kept;
  for (int32_t embedding = 0; embedding < embeddings.size(); ++embedding) {
    if (new_number[embedding] == 0) continue;
    const auto place = static_cast<int32_t>(kept.size());
    new_number[embedding] = place;
    embeddings.biases[place] = embeddings.biases[embedding];
    for (int32_t factor = 0; factor < factor_count; ++factor) {
      embeddings.vectors[place * factor_count + factor] =
          embeddings.vectors[embedding * factor_count + factor];
    }
    kept.push_back(embedding);
  }
  for (int32_t& embedding : embeddings.of_item) embedding = new_number[embedding];
  embeddings.biases.resize(kept.size());
  embeddings.vectors.resize(kept.size() * factor_count);
  return kept;
}

/// Collective. The directions of the users of `groups` grouped items, spread evenly over the
/// interactions with such items.
std::vector<float> seed_directions(Collective& ranks, const Interactions& rows,
                                   std::span<const float> user_vectors, int32_t factor_count,
                                   const Embeddings& embeddings, int64_t groups,
                                   int64_t grouped_count, RandomStream& random) {
  std::vector<float> directions;
  int64_t passed = random.below(grouped_count);
  for (ItemSums sums(ranks, rows, user_vectors, factor_count); sums.next_chunk();) {
    const Range owned = sums.owned();
    std::vector<float> own;
    for (int64_t item = sums.chunk().begin; item < sums.chunk().end; ++item) {
      if (embeddings.of_item[item] < embeddings.head) continue;
      passed += embeddings.item_counts[item] * groups;
      if (passed < grouped_count) continue;
      passed %= grouped_count;
      if (item < owned.begin || item >= owned.end) continue;
      const std::span<const float> sum = sums.of(item);
      const double length =
          std::sqrt(std::inner_product(sum.begin(), sum.end(), sum.begin(), 1e-12));
      for (const float entry : sum) own.push_back(static_cast<float>(seed_length * entry / length));
    }
    std::ranges::copy(gather_all(ranks, own).values, std::back_inserter(directions));
  }
  return directions;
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

std::vector<int64_t> embedding_counts(const Embeddings& embeddings) {
  std::vector<int64_t> counts(embeddings.size());
  for (size_t item = 0; item < embeddings.of_item.size(); ++item) {
    counts[embeddings.of_item[item]] += embeddings.item_counts[item];
  }
  return counts;
}

Embeddings make_embeddings(Collective& ranks, const Interactions& rows,
                           std::span<const float> user_vectors, int32_t factor_count,
                           std::span<const int64_t> item_counts, const model::Floor& floor,
                           RandomStream& random) {
  const int64_t interactions = std::accumulate(item_counts.begin(), item_counts.end(), int64_t{0});
  const std::vector<int32_t> head = choose_head(item_counts, interactions, floor);
  Embeddings embeddings;
  embeddings.head = std::ssize(head);
  embeddings.item_counts.assign(item_counts.begin(), item_counts.end());
  embeddings.of_item.assign(item_counts.size(), static_cast<int32_t>(embeddings.head));
  int64_t grouped_count = interactions;
  for (int32_t embedding = 0; embedding < embeddings.head; ++embedding) {
    embeddings.of_item[head[embedding]] = embedding;
    grouped_count -= item_counts[head[embedding]];
  }

  int64_t groups = std::min({int64_t{max_embeddings - padded(embeddings.head)},
                             grouped_count / least_mean_group_count,
                             (std::ssize(item_counts) - embeddings.head) / 2});
  if (groups > 1) {
    const auto directions = seed_directions(ranks, rows, user_vectors, factor_count, embeddings,
                                            groups, grouped_count, random);
    groups = std::ssize(directions) / factor_count;
    assign_groups(ranks, rows, user_vectors, directions, std::vector<float>(groups), random,
                  embeddings);
  }
  embeddings.biases.resize(embeddings.head + std::max<int64_t>(groups, 1));
  embeddings.vectors.resize(embeddings.biases.size() * factor_count);
  drop_empty_embeddings(embeddings);

  const std::vector<int64_t> counts = embedding_counts(embeddings);
  for (int32_t embedding = 0; embedding < embeddings.size(); ++embedding) {
    embeddings.biases[embedding] =
        static_cast<float>(log_count(static_cast<double>(counts[embedding])) -
                           log_count(static_cast<double>(interactions)));
  }
  return embeddings;
}

std::vector<int32_t> regroup(Collective& ranks, const Interactions& rows,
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
        ranks, rows, user_vectors,
        std::span(embeddings.vectors).subspan(embeddings.head * embeddings.factor_count()),
        unit_biases, random, embeddings);
  }
  const std::vector<int64_t> counts = embedding_counts(embeddings);
  for (int64_t embedding = embeddings.head; embedding < embeddings.size(); ++embedding) {
    embeddings.biases[embedding] =
        static_cast<float>(unit_biases[embedding - embeddings.head] +
                           log_count(static_cast<double>(counts[embedding])));
  }
  return drop_empty_embeddings(embeddings);
}

}  // namespace ratesynth::methods::factors
