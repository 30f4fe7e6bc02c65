#include "ratesynth/generate/growth.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "generate/catalogue.hpp"
#include "generate/period.hpp"
#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/model/method.hpp"

namespace ratesynth::generate {
namespace {

/// The users who would fill a catalogue of any size. One that the reference's law leaves emptier
/// gets a heavier tail.
constexpr double horizon_users = 1e9;
/// The share of all interactions that new items gain with each doubling past that law.
constexpr double share_per_doubling = 0.005;
constexpr double least_tail_exponent = 0.05;
constexpr double most_exponent = 0.95;
/// Parents have this many times the interactions that they yield, and no parent yields everything.
constexpr double parents_margin = 2;
constexpr double most_yield = 0.8;
/// The most popular tenth of the items are never parents.
constexpr double most_parent_share = 0.9;

double power(double base, double exponent) { return portable_exp(exponent * portable_log(base)); }

/// Where a rising function reaches `wanted`, or else the nearer bound.
double solve(const auto& rising, double wanted, double low, double high) {
  for (int halving = 0; halving < 48; ++halving) {
    const double middle = (low + high) / 2;
    (rising(middle) < wanted ? low : high) = middle;
  }
  return high;
}

/// The growth of a Pitman-Yor process. A size is a multiple of the reference's users.
struct Law {
  /// New items for each size, at first: by Good and Turing, the items that have one user.
  double rate;
  /// That rate falls as size^(exponent - 1). Below 0, the catalogue levels off.
  double exponent;

  double new_items(double size) const {
    return rate * (exponent == 0 ? portable_log(size) : (power(size, exponent) - 1) / exponent);
  }
  /// The inverse, for a positive exponent.
  double size_at(double items) const { return power(1 + exponent * items / rate, 1 / exponent); }
  /// How many interactions the first so many new items have by `size`.
  double interactions(double items, double size) const {
    return exponent * items + rate * size * (1 - power(size_at(items), exponent - 1));
  }
};

/// The items of the reference that have so many users, with any that the fit left out.
double items_with(const model::Model& model, std::span<const int64_t> item_users, int64_t users) {
  const int64_t left_out =
      users < std::ssize(model.left_out_items) ? model.left_out_items[users] : 0;
  return static_cast<double>(left_out + std::ranges::count(item_users, users));
}

Law law_of(const model::Model& model, std::span<const int64_t> item_users) {
  const double ones = items_with(model, item_users, 1);
  const double twos = items_with(model, item_users, 2);
  return {ones, std::clamp(1 - 2 * twos / std::max(ones, 1.0), -most_exponent, most_exponent)};
}

/// The reference's law, made steep enough to reach `new_items` by the horizon.
Law law_reaching(const model::Model& model, Law law, double new_items) {
  const double horizon = std::max(2.0, horizon_users / static_cast<double>(model.users));
  law.exponent = std::max(law.exponent, least_tail_exponent);
  law.rate = std::max({law.rate, static_cast<double>(model.left_out_interactions()), 1.0});
  const double excess = (model.items() + new_items) / (model.items() + law.new_items(horizon));
  if (excess <= 1) return law;
  law.rate += static_cast<double>(model.interactions) * share_per_doubling * portable_log(excess) /
              std::numbers::ln2;
  law.exponent = solve(
      [&](double exponent) {
        return Law{law.rate, exponent}.new_items(horizon);
      },
      new_items, law.exponent, most_exponent);
  return law;
}

/// The rarest items that anybody has. They yield equally many interactions as far as they can,
/// which is absolute discounting, and `wanted` in all.
std::vector<Lineage::Parent> choose_parents(std::span<const int64_t> item_users, double wanted,
                                            int64_t most_parents) {
  // Ties are broken at random, since ids often follow age.
  std::vector<int32_t> items(item_users.size());
  std::iota(items.begin(), items.end(), 0);
  RandomStream(0, Purpose("parents"), 0).shuffle(std::span(items));
  std::ranges::stable_sort(
      items, {}, [&](int32_t item) { return item_users[item] > 0 ? item_users[item] : INT64_MAX; });

  std::vector<double> counts;
  for (double held = 0;
       counts.empty() || (held < parents_margin * wanted && std::ssize(counts) < most_parents);) {
    held += counts.emplace_back(std::max<int64_t>(item_users[items[counts.size()]], 1));
  }
  const auto yielded = [&](double most) {
    double sum = 0;
    for (const double count : counts) sum += std::min(most, most_yield * count);
    return sum;
  };
  const double each = solve(yielded, wanted, 0, std::ranges::max(counts));
  std::vector<Lineage::Parent> parents;
  parents.reserve(counts.size());
  for (const double count : counts) {
    parents.push_back({items[parents.size()], std::min(each / count, most_yield)});
  }
  return parents;
}

}  // namespace

double implied_items(const model::Model& model, int64_t users) {
  if (model.guarantee) {
    throw UsageError(option("items", "auto") +
                     " goes by the rarest items, which the noise of a private fit hides; give " +
                     option("items", "N"));
  }
  const double size = std::max(
      1.0, static_cast<double>(users) / static_cast<double>(model.users + model.left_out_users));
  return std::reduce(model.left_out_items.begin(), model.left_out_items.end(), 0.0) +
         model.items() + law_of(model, model.item_model->item_users(model)).new_items(size);
}

double implied_items(const model::Model& model, int64_t users, Range period) {
  const Period copies(model, {.period = period});
  const double first = std::min<double>(int32_limit, implied_items(model, users / copies.copies()));
  return static_cast<double>(copies.items_for(std::llround(first)));
}

std::string sign_of_filtering(const model::Model& model) {
  const std::vector<int64_t> item_users = model.item_model->item_users(model);
  const double ones = items_with(model, item_users, 1);
  if (ones == 0) return "no item has just one user";
  if (ones < items_with(model, item_users, 2)) return "fewer items have one user than two";
  // Published datasets are most often cut to five or ten, for users and items alike.
  constexpr int32_t least_usual_cut = 5;
  const int32_t fewest = std::ranges::min(model.degrees.keys);
  return fewest < least_usual_cut ? "" : fmt::format("every user has {} items or more", fewest);
}

Lineage lineage_of(const model::Model& model, int32_t items) {
  const std::vector<int64_t> item_users = model.item_model->item_users(model);
  const int64_t new_items = items - model.items();
  const Law law = law_reaching(model, law_of(model, item_users), static_cast<double>(new_items));
  const double size = law.size_at(static_cast<double>(new_items));
  const auto kept = static_cast<double>(model.interactions);
  const auto left_out = static_cast<double>(model.left_out_interactions());
  const double share = std::max(law.rate * (1 - 1 / size), left_out) / (kept + left_out);

  Lineage lineage;
  lineage.parents =
      choose_parents(item_users, share * kept,
                     std::min(new_items, static_cast<int64_t>(most_parent_share * model.items())));
  const int64_t parents = std::ssize(lineage.parents);
  const int64_t generations = divide_up(new_items, parents);
  const auto interactions_before = [&](int64_t generation) {
    return law.interactions(static_cast<double>(generation * parents), size);
  };
  // Each band is an eighth wider than the last, so a few hundred span any catalogue.
  for (int64_t first = 0; first < generations;) {
    const int64_t end = std::min(generations, first + 1 + first / 8);
    lineage.bands.push_back({{first, end},
                             (interactions_before(end) - interactions_before(first)) /
                                 interactions_before(generations)});
    first = end;
  }
  return lineage;
}

}  // namespace ratesynth::generate
