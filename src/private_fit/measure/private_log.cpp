#include "private_fit/measure/private_log.hpp"

#include <fmt/format.h>
#include <sodium.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "private_fit/measure/accounting.hpp"
#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/node_rows.hpp"
#include "ratesynth/core/text.hpp"

namespace ratesynth::private_fit {
namespace {

/// Weights have this many binary places, and columns 11 or 12. A user's products then fit 27 bits,
/// and the sums of 2^31 users cannot overflow.
constexpr int32_t weight_bits = 15;
constexpr int32_t column_bits = 12;
constexpr double user_count_share = 0.01;

/// The place of each of `ids` in the catalogue. Both are in canonical order.
LookupTable<int32_t> places_in(const Vocabulary& catalogue, const Vocabulary& ids,
                               const NodeTables& node) {
  LookupTable<int32_t> places = node.zeros<int32_t>(ids.size());
  node.split(1, [&](int64_t) {
    int32_t place = 0;
    for (int64_t item = 0; item < ids.size(); ++item) {
      while (place < catalogue.size() && id_before(catalogue[place], ids[item])) ++place;
      const bool is_listed = place < catalogue.size() && catalogue[place] == ids[item];
      places[item] = is_listed ? place : dropped_item;
    }
  });
  return places;
}

bool fits_matrix(const Contribution& part, int32_t rows, int32_t columns) {
  return !part.rows.empty() && part.rows.front() >= 0 && part.rows.back() < rows &&
         std::ranges::adjacent_find(part.rows, std::greater_equal()) == part.rows.end() &&
         part.weights.size() == part.rows.size() && std::ssize(part.columns) == columns;
}

/// Collective. The budget as mu^2, from rank 0, since C libraries differ in the last bit.
double budget_of(Collective& ranks, double epsilon, double delta) {
  const double mu = largest_mu(epsilon, delta);
  std::vector budget{mu * mu};
  share_from(ranks, budget);
  return budget.front();
}

}  // namespace

PrivateLog::PrivateLog(Collective& ranks, Reference reference, const Options& options,
                       Mechanism& mechanism, Log& log)
    : ranks_(ranks),
      mechanism_(mechanism),
      rows_(std::move(reference.rows)),
      secret_ids_(std::move(reference.item_ids)) {
  narrowed(reference.total_users, "users");
  if (options.catalogue) {
    settle_catalogue(*options.catalogue, 0);
    const int64_t left_out = reference.total_interactions - reduce(ranks, rows_.size());
    require(left_out < reference.total_interactions,
            option("public_items") + " lists none of the log's items; check how it spells its ids");
    const std::string message =
        fmt::format("{} leaves out {} of the log's {}", option("public_items"),
                    with_commas(left_out), counted(reference.total_interactions, "interaction"));
    10 * left_out > reference.total_interactions ? log.warn(message) : log.note(message);
  }

  const double noise_share = options.catalogue ? 1 : 0.5;
  const double first_budget =
      budget_of(ranks, options.epsilon, noise_share * options.delta.value_or(default_delta(0)));
  budget_left_ = first_budget;
  const NoisySums count =
      noisy_counts({"users", user_count_share * first_budget}, 1, [](int32_t) { return 0; });
  noisy_users_ = std::clamp<double>(count.values.front(), 1, int32_limit);

  // The rest is as strict as the most users that there may be would ask for, and the model claims
  // only what the fewest would. So the claim holds although it follows from a noisy number.
  const double doubt = 10 * count.sigma;
  const double kept_delta = options.delta.value_or(default_delta(count.values.front() + doubt));
  budget_left_ += budget_of(ranks, options.epsilon, noise_share * kept_delta) - first_budget;
  selection_delta_ = (1 - noise_share) * kept_delta;
  guarantee_.epsilon = options.epsilon;
  guarantee_.delta = options.delta.value_or(default_delta(count.values.front() - doubt));
  guarantee_.selection_delta = selection_delta_;
}

NoisySums PrivateLog::noisy_counts(Charge charge, int32_t bins,
                                   const std::function<int32_t(int32_t)>& bin_of) {
  const NoiseScale scale = spend(charge);
  const auto count = [&](UserRow user, Contribution& part) {
    part.add(bin_of(static_cast<int32_t>(user.items.size())), 1);
  };
  return release(clipped_sums(scale, bins, 1, count), scale);
}

Selection PrivateLog::select_items(Charge charge) {
  require(secret_ids_ && selection_delta_ > 0, "the items are already selected");
  const NoiseScale scale = spend(charge);
  const auto vote = [](UserRow user, Contribution& part) {
    const int64_t votes = std::min<int64_t>(std::ssize(user.items), most_selection_votes);
    for (int64_t cast = 0; cast < votes; ++cast) {
      part.add(user.items[cast * std::ssize(user.items) / votes], 1);
    }
  };
  const Vocabulary& ids = secret_ids_.value();
  const LookupTable<int64_t> votes = clipped_sums(scale, static_cast<int32_t>(ids.size()), 1, vote);
  const NoisySums weights = release(votes, scale);
  // One more unit allows for the rounding of the noise.
  std::vector threshold{
      selection_threshold(weights.sigma, std::exchange(selection_delta_, 0), most_selection_votes) +
      1 / static_cast<double>(scale.sensitivity)};
  share_from(ranks_, threshold);

  return NodeTables(ranks_).build([&] {
    Selection selection{.ids = {}, .threshold = threshold.front()};
    for (int64_t item = 0; item < ids.size(); ++item) {
      // An item without votes may be in the log through one user, whom the threshold does not
      // cover.
      if (votes[item] == 0 || weights.values[item] <= selection.threshold) continue;
      selection.ids.push_back(ids[item]);
      selection.weight += weights.values[item];
    }
    return selection;
  });
}

void PrivateLog::settle_catalogue(const Vocabulary& named, int32_t anonymous) {
  const Vocabulary ids = std::exchange(secret_ids_, std::nullopt).value();
  const NodeTables node(ranks_);
  LookupTable<int32_t> numbers = places_in(named, ids, node);
  if (anonymous > 0) {
    const auto key = std::bit_cast<std::array<uint8_t, crypto_shorthash_KEYBYTES>>(random_words());
    node.split(ids.size(), [&](int64_t item) {
      if (numbers[item] != dropped_item) return;
      uint64_t hash = 0;
      crypto_shorthash(reinterpret_cast<uint8_t*>(&hash),
                       reinterpret_cast<const uint8_t*>(ids[item].data()), ids[item].size(),
                       key.data());
      numbers[item] = static_cast<int32_t>(named.size() + hash % anonymous);
    });
  }
  rows_ = with_new_numbers(rows_, numbers);
}

std::array<uint64_t, 2> PrivateLog::random_words() {
  std::array<uint8_t, 16> bytes{};
  if (ranks_.rank() == 0) mechanism_.fill_randomly(bytes);
  ranks_.broadcast(std::as_writable_bytes(std::span(bytes)), 0);
  return std::bit_cast<std::array<uint64_t, 2>>(bytes);
}

NoisySums PrivateLog::noisy_sums(Charge charge, int32_t rows, int32_t columns,
                                 const std::function<void(UserRow, Contribution&)>& contribute) {
  // The log's own numbers for its items depend on which items other users have.
  require(!secret_ids_, "the catalogue is not settled");
  const NoiseScale scale = spend(charge);
  return release(clipped_sums(scale, rows, columns, contribute), scale);
}

NoiseScale PrivateLog::spend(Charge charge) {
  const double cost = std::min(charge.cost, budget_left_);
  require(cost > 1e-18, "the privacy budget is spent");
  // Rounding mu down to a few bits makes the noise's deviation a power of two.
  int exponent = 0;
  const auto column_bound =
      static_cast<int64_t>(std::ldexp(std::frexp(std::sqrt(cost), &exponent), column_bits));
  const NoiseScale scale{column_bound << weight_bits, weight_bits + column_bits - exponent};
  const double mu = std::ldexp(scale.sensitivity, -scale.sigma_bits);
  budget_left_ -= mu * mu;
  guarantee_.steps.push_back(charge.name);
  guarantee_.mus.push_back(static_cast<float>(mu));
  return scale;
}

LookupTable<int64_t> PrivateLog::clipped_sums(
    NoiseScale scale, int32_t rows, int32_t columns,
    const std::function<void(UserRow, Contribution&)>& contribute) {
  NodeSums sums(ranks_, int64_t{rows} * columns);
  Contribution part;
  std::vector<int32_t> weights;
  std::vector<int32_t> dense;
  for (int64_t user = 0; user < rows_.users(); ++user) {
    part.clear();
    contribute({rows_.row(user), rows_.row_values(user)}, part);
    if (!fits_matrix(part, rows, columns)) continue;
    // The length of their product is the product of their lengths.
    mechanism_.clip(part.weights, 1 << weight_bits, weights);
    mechanism_.clip(part.columns, static_cast<int32_t>(scale.sensitivity >> weight_bits), dense);
    for (size_t entry = 0; entry < weights.size(); ++entry)
      sums.add_multiple(int64_t{part.rows[entry]} * columns, weights[entry], dense);
  }
  return sums.finish();
}

// Each sum gets its noise from one rank.
NoisySums PrivateLog::release(std::span<const int64_t> sums, NoiseScale scale) {
  const Range share = even_share(std::ssize(sums), ranks_.size(), ranks_.rank());
  std::vector<int64_t> own(sums.begin() + share.begin, sums.begin() + share.end);
  mechanism_.add_noise(own, scale);
  const auto unit = static_cast<double>(scale.sensitivity);
  const auto write = [&](double* values) {
    std::ranges::transform(own, values + share.begin,
                           [&](int64_t sum) { return static_cast<double>(sum) / unit; });
  };
  return {table_from_all<double>(ranks_, std::ssize(sums), write),
          std::ldexp(1 / unit, scale.sigma_bits)};
}

}  // namespace ratesynth::private_fit
