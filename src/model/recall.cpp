#include "ratesynth/model/recall.hpp"

#include <algorithm>

#include "ratesynth/core/fixed_point.hpp"
#include "ratesynth/model/overlap.hpp"
#include "ratesynth/model/trial_users.hpp"

namespace ratesynth::model {
namespace {

/// Every node holds the sample. It is never so small a share that it could be empty.
constexpr double most_compared_interactions = 2'000'000;
constexpr double least_compared_users = 50;
/// A longer row is thinned, or it would cost its length in every test.
constexpr int64_t most_compared_items = 1024;
/// A comparison takes this many steps for each interaction, within bounds, and this many tests at
/// least. A step takes a nanosecond or two.
constexpr int64_t steps_for_each_interaction = 200;
constexpr Range comparison_steps{40'000'000, 200'000'000};
constexpr int64_t least_tests = 400;
/// Trial users for a small sample are drawn up to this often, to lower the noise.
constexpr int64_t most_compared_copies = 4;

constexpr int64_t folds = 5;
constexpr size_t neighbours = 64;
constexpr size_t list_length = 20;

using RecallSum = FixedPoint<30>;

/// Sums weights by number, and lists the numbers that it has met.
struct SparseSums {
  explicit SparseSums(int64_t numbers) : sums(numbers), all_met(numbers + 1) {}

  void add(std::span<const int32_t> numbers, float weight) {
    int32_t* next = &all_met[count];
    for (const int32_t number : numbers) {
      *next = number;
      next += std::bit_cast<int32_t>(sums[number]) == 0 ? 1 : 0;
      sums[number] += weight;
    }
    count = next - all_met.data();
  }
  std::span<const int32_t> met() const { return std::span(all_met).first(count); }
  void clear() {
    for (const int32_t number : met()) sums[number] = 0;
    count = 0;
  }

  std::vector<float> sums;
  std::vector<int32_t> all_met;
  size_t count = 0;
};

class RecallTest {
 public:
  explicit RecallTest(const SharedSample& sample)
      : sample_(sample), others_(sample.rows.size()), items_(sample.users_of.size()) {}

  /// Hides a fifth of the user's items, and adds the share of the user that each ranking finds.
  void run(int64_t user, int64_t fold, std::array<int64_t, 3>& found) {
    known_.clear();
    hidden_.clear();
    for (int64_t turn = user + fold; const int32_t item : sample_.rows[user])
      (turn++ % folds == 0 ? hidden_ : known_).push_back(item);
    if (hidden_.empty() || known_.empty()) return;
    score_items(user);
    const int64_t share = RecallSum::encode(1 / static_cast<double>(sample_.rows.length(user)));
    found[0] += share * hits([&](int32_t item, float score, int64_t own) {
                  return score * score / static_cast<float>(sample_.users_of.length(item) - own);
                });
    found[1] += share * hits([](int32_t, float score, int64_t) { return score; });
    found[2] += share * std::ssize(hidden_);
    items_.clear();
  }

 private:
  /// By the users who weigh most: those who share rare items, and have few others.
  void score_items(int64_t user) {
    for (const int32_t item : known_) {
      others_.add(sample_.users_of[item],
                  1 / std::sqrt(static_cast<float>(sample_.users_of.length(item))));
    }
    others_.sums[user] = 0;
    for (const int32_t other : others_.met())
      others_.sums[other] /= static_cast<float>(sample_.rows.length(other));
    // Counting them in narrow bands of weight finds the last that is wanted without a sort.
    constexpr int band_bits = 20;
    const auto band_of = [](float weight) {
      return std::min<uint32_t>(
          (std::bit_cast<uint32_t>(float{most_compared_items}) - std::bit_cast<uint32_t>(weight)) >>
              band_bits,
          255);
    };
    std::array<size_t, 256> in_band{};
    for (const int32_t other : others_.met()) ++in_band[band_of(others_.sums[other])];
    uint32_t last = 0;
    size_t room = neighbours;
    while (last < 254 && in_band[last] < room) room -= in_band[last++];
    for (const int32_t other : others_.met()) {
      const uint32_t band = band_of(others_.sums[other]);
      if (band > last || (band == last && room == 0)) continue;
      room -= band == last ? 1 : 0;
      items_.add(sample_.rows[other], others_.sums[other]);
    }
    others_.clear();
    for (const int32_t item : known_) items_.sums[item] = 0;
  }

  /// `key_of` gets an item, its score, and 1 if the user is among its users.
  int64_t hits(auto key_of) {
    keys_.clear();
    int64_t count = 0;
    for (const int32_t item : hidden_) {
      if (items_.sums[item] == 0) continue;
      if (keys_.empty()) {
        keys_.resize(items_.count);
        std::ranges::transform(items_.met(), keys_.begin(),
                               [&](int32_t met) { return key_of(met, items_.sums[met], 0); });
      }
      const float own = key_of(item, items_.sums[item], 1);
      uint32_t ahead = 0;
      for (const float key : keys_) ahead += key >= own ? 1 : 0;
      count += ahead <= list_length ? 1 : 0;
    }
    return count;
  }

  const SharedSample& sample_;
  SparseSums others_;
  SparseSums items_;
  std::vector<int32_t> known_;
  std::vector<int32_t> hidden_;
  Buffer<float> keys_;
};

/// Adds this rank's share of at most so many tests, which go through all users before any has a
/// second.
void run_tests(const SharedSample& sample, int64_t tests, std::array<int64_t, 3>& found) {
  const int64_t users = sample.rows.size();
  const int64_t tested = std::min(tests, users);
  RecallTest test(sample);
  for (int64_t number = sample.ranks.rank(); number < std::min(tests / tested, folds) * tested;
       number += sample.ranks.size()) {
    test.run(number % tested * users / tested, number / tested, found);
  }
}

/// Collective.
Recalls recalls_from(Collective& ranks, std::array<int64_t, 3> found) {
  ranks.allreduce(found, Reduction::sum);
  // So that users with nothing in common still give a ratio.
  constexpr double floor = 0.0005;
  const double hidden = RecallSum::decode(found[2] + 1);
  return {floor + RecallSum::decode(found[0]) / hidden,
          floor + RecallSum::decode(found[1]) / hidden};
}

}  // namespace

RecallBaseline::RecallBaseline(Collective& ranks, const Reference& reference, uint64_t seed)
    : ranks_(ranks) {
  const double share =
      std::max(most_compared_interactions / static_cast<double>(reference.total_interactions),
               least_compared_users / static_cast<double>(reference.total_users));
  Interactions rows;
  rows.item_count = reference.rows.item_count;
  rows.add_thinned_rows(sample_users(reference, share, seed).rows, most_compared_items);
  const SharedSample sample(ranks, std::move(rows));
  users_ = sample.rows.size();
  const int64_t interactions = std::ssize(sample.rows.entries);
  const int64_t steps = std::clamp(steps_for_each_interaction * interactions,
                                   comparison_steps.begin, comparison_steps.end);
  const int64_t steps_of_all =
      sample.overlaps() + 4 * static_cast<int64_t>(neighbours) * interactions;
  tests_ = std::max(least_tests, steps * users_ / steps_of_all);

  std::array<int64_t, 3> found{};
  run_tests(sample, 2 * tests_, found);
  real_ = recalls_from(ranks, found);
}

Recalls RecallBaseline::compare(const Model& model, ItemSampler& sampler) const {
  const int64_t copies = std::clamp<int64_t>(tests_ / users_, 1, most_compared_copies);
  std::array<int64_t, 3> found{};
  for (int32_t copy = 0; copy < copies; ++copy) {
    Interactions rows;
    rows.item_count = model.items();
    TrialUsers::exactly(model, users_).draw(ranks_, sampler, copy, [&](const Interactions& block) {
      rows.add_thinned_rows(block, most_compared_items);
    });
    run_tests({ranks_, std::move(rows)}, tests_ / copies, found);
  }
  const Recalls synthetic = recalls_from(ranks_, found);
  return {synthetic.of_rare / real_.of_rare, synthetic.of_popular / real_.of_popular};
}

}  // namespace ratesynth::model
