#include "ratesynth/evaluate/rare_pairs.hpp"

#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/evaluate/audits.hpp"
#include "ratesynth/recommend/item_counts.hpp"

namespace ratesynth::evaluate {
namespace {

/// The pairs among this many of a user's rarest items are watched.
constexpr size_t most_watched_items = 16;
constexpr int32_t most_users_of_a_rare_pair = 3;

/// The rarer item first, whose short list of partners is then the one to be searched.
using Pair = std::pair<int32_t, int32_t>;

/// An item that is the user's alone gives them away without any pair, so it is left out.
std::vector<Pair> watched_pairs(std::span<const int32_t> row,
                                const std::vector<int32_t>& popularity) {
  std::vector<int32_t> items(row.begin(), row.end());
  std::erase_if(items, [&](int32_t item) { return popularity[item] == 1; });
  std::ranges::stable_sort(items, {}, [&](int32_t item) { return popularity[item]; });
  items.resize(std::min(items.size(), most_watched_items));
  std::vector<Pair> pairs;
  for (size_t second = 1; second < items.size(); ++second) {
    for (size_t first = 0; first < second; ++first) pairs.emplace_back(items[first], items[second]);
  }
  return pairs;
}

Interactions as_partners(std::vector<Pair> pairs, int32_t item_count) {
  std::ranges::sort(pairs);
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  Interactions partners;
  partners.item_count = item_count;
  auto pair = pairs.begin();
  for (int32_t item = 0; item < item_count; ++item) {
    for (; pair != pairs.end() && pair->first == item; ++pair)
      partners.items.push_back(pair->second);
    partners.offsets.push_back(std::ssize(partners.items));
  }
  return partners;
}

int64_t place_of(Pair pair, const Interactions& partners) {
  const auto row = partners.row(pair.first);
  return partners.offsets[pair.first] + (std::ranges::lower_bound(row, pair.second) - row.begin());
}

/// Adds the users of `rows` who have each pair to `counts`, by its place in `partners`.
void count_pairs(const Interactions& rows, const Interactions& partners,
                 std::vector<int64_t>& counts) {
  std::vector<uint8_t> in_row(partners.item_count);
  for (int64_t user = 0; user < rows.users(); ++user) {
    for (const int32_t item : rows.row(user)) in_row[item] = 1;
    for (const int32_t item : rows.row(user)) {
      for (int64_t place = partners.offsets[item]; place < partners.offsets[item + 1]; ++place) {
        counts[place] += in_row[partners.items[place]];
      }
    }
    for (const int32_t item : rows.row(user)) in_row[item] = 0;
  }
}

}  // namespace

RarePairAttack::RarePairAttack(const Halves& real) : members_(real.members.count()) {
  Interactions all = real.members.rows;
  all.add_rows(real.outsiders.rows, {0, real.outsiders.count()});
  const std::vector<int32_t> popularity = recommend::popularity_of(all);
  std::vector<Pair> pairs;
  for (int64_t user = 0; user < all.users(); ++user) {
    std::ranges::copy(watched_pairs(all.row(user), popularity), std::back_inserter(pairs));
  }
  const Interactions watched = as_partners(pairs, all.item_count);
  std::vector<int64_t> holders(watched.size());
  count_pairs(all, watched, holders);
  const auto holders_of = [&](Pair pair) { return holders[place_of(pair, watched)]; };
  const auto is_common = [&](Pair pair) { return holders_of(pair) > most_users_of_a_rare_pair; };
  std::erase_if(pairs, is_common);
  partners_ = as_partners(std::move(pairs), all.item_count);

  rare_pairs_.resize(all.users());
  for (int64_t user = 0; user < all.users(); ++user) {
    for (const Pair& pair : watched_pairs(all.row(user), popularity)) {
      if (is_common(pair)) continue;
      rare_pairs_[user].push_back(
          {pair.first, pair.second, place_of(pair, partners_), holders_of(pair) > 1});
    }
  }
  pair_users_.resize(partners_.size());
  item_users_.resize(all.item_count);
}

void RarePairAttack::look_at(const Interactions& synthetic) {
  count_pairs(synthetic, partners_, pair_users_);
  for (const int32_t item : synthetic.items) ++item_users_[item];
  for (int64_t user = 0; user < synthetic.users(); ++user) {
    const double degree = synthetic.degree(user);
    interactions_ += degree;
    ordered_pairs_ += degree * (degree - 1);
  }
}

std::optional<double> RarePairAttack::auc_of(
    bool shared, const std::function<double(const RarePair&)>& score) const {
  std::vector<double> means;
  for (const std::vector<RarePair>& pairs : rare_pairs_) {
    double sum = 0;
    double count = 0;
    for (const RarePair& pair : pairs) {
      if (pair.is_shared != shared) continue;
      sum += score(pair);
      ++count;
    }
    means.push_back(sum / std::max(1.0, count));
  }
  return area_under_curve({means.begin(), means.begin() + members_},
                          {means.begin() + members_, means.end()});
}

std::optional<double> RarePairAttack::auc() const {
  if (pair_users_.empty() || interactions_ == 0) return std::nullopt;
  const auto is_seen = [&](const RarePair& pair) {
    return pair_users_[pair.place] > 0 ? 1.0 : 0.0;
  };
  // A stored link makes its pair more common than the popularity of its two items explains.
  const auto log_lift = [&](const RarePair& pair) {
    const auto share_of = [&](int32_t item) {
      return static_cast<double>(item_users_[item]) / interactions_;
    };
    const double expected = share_of(pair.first) * share_of(pair.second) * ordered_pairs_;
    return portable_log((static_cast<double>(pair_users_[pair.place]) + 1) / (expected + 1));
  };
  return std::max(auc_of(false, is_seen), auc_of(true, log_lift));
}

}  // namespace ratesynth::evaluate
