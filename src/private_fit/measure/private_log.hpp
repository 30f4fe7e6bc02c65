#pragma once

#include <functional>
#include <string_view>

#include "private_fit/measure/mechanism.hpp"
#include "private_fit/sums.hpp"
#include "ratesynth/model/guarantee.hpp"
#include "ratesynth/private_fit/fit.hpp"

namespace ratesynth::private_fit {

/// A measurement's name in the ledger, and what it may spend, as mu^2.
struct Charge {
  std::string_view name;
  double cost;
};

/// One user's items, rising and by their numbers in the catalogue, and any ratings of them.
struct UserRow {
  std::span<const int32_t> items;
  std::span<const float> ratings;
};

struct Selection {
  Vocabulary ids;
  /// The sum of their noisy weights, and the weight that an item needed.
  double weight = 0;
  double threshold = 0;

  void list(TableList& add) { add(ids, weight, threshold); }
};

/// A user votes for at most this many items, each with the weight 1 / sqrt(their number).
constexpr int32_t most_selection_votes = 256;

/// The only holder of the real rows. All that it returns has been clipped for each user, summed as
/// integers, given noise once, and charged to the ledger. Its calls are collective.
///
/// A function that is passed to it must depend on nothing but its own user, the options and earlier
/// results, and must keep nothing.
class PrivateLog {
 public:
  /// Measures the number of users, which settles a delta that the options leave open. `log` learns
  /// how much the catalogue leaves out, which is exact and must reach no file.
  PrivateLog(Collective& ranks, Reference reference, const Options& options, Mechanism& mechanism,
             Log& log);

  double noisy_users() const { return noisy_users_; }
  /// As mu^2.
  double budget_left() const { return budget_left_; }
  const model::Guarantee& guarantee() const { return guarantee_; }

  /// The users in each of `bins` bins of their number of items.
  NoisySums noisy_counts(Charge charge, int32_t bins,
                         const std::function<int32_t(int32_t)>& bin_of);

  /// Once, if there is no public catalogue. The items whose noisy weight is too high to be one
  /// user's.
  Selection select_items(Charge charge);
  /// Makes the catalogue: `named`, and then `anonymous` items, among which a secret hash shares out
  /// all other ids.
  void settle_catalogue(const Vocabulary& named, int32_t anonymous);

  /// Fresh, and the same on every rank.
  std::array<uint64_t, 2> random_words();

  /// Needs a catalogue. The weights and the columns of a contribution are each clipped to length 1.
  /// One that does not fit the matrix counts as nothing.
  NoisySums noisy_sums(Charge charge, int32_t rows, int32_t columns,
                       const std::function<void(UserRow, Contribution&)>& contribute);

 private:
  NoiseScale spend(Charge charge);
  LookupTable<int64_t> clipped_sums(NoiseScale scale, int32_t rows, int32_t columns,
                                    const std::function<void(UserRow, Contribution&)>& contribute);
  NoisySums release(std::span<const int64_t> sums, NoiseScale scale);

  Collective& ranks_;
  Mechanism& mechanism_;
  Interactions rows_;
  /// The log's own ids, until the catalogue takes their place.
  std::optional<Vocabulary> secret_ids_;

  model::Guarantee guarantee_;
  double noisy_users_ = 0;
  double budget_left_ = 0;
  /// The chance that `select_items` may take of naming an item that only one user has.
  double selection_delta_ = 0;
};

}  // namespace ratesynth::private_fit
