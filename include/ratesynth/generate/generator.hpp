#pragma once

#include "ratesynth/core/node_tables.hpp"
#include "ratesynth/core/random.hpp"
#include "ratesynth/core/user_block.hpp"
#include "ratesynth/model/model.hpp"

namespace ratesynth::generate {

/// Raise it with any change to the users that a model and its options give. A dataset records it,
/// and no other revision adds to that dataset. tests/cli/test_fixtures.py notices such a change.
constexpr int64_t revision = 3;

/// With the model, these decide every user.
struct GeneratorOptions {
  uint64_t seed = default_seed;
  /// How many variants each real item has.
  int32_t catalog_scale = 1;
  /// The size of a catalogue that has new items after the real ones, or 0. Not with variants.
  int32_t items = 0;
  /// The share of each user's items to hold out, in [0, 1). With order, of their latest events.
  double test_fraction = 0;
  /// Hold out one item of each user instead.
  bool leave_one_out = false;
  /// Hold out the events later than this instead, which may be all of a user's. It needs times.
  std::optional<int64_t> test_after = {};
  /// The times that events have in place of the model's span. Its `active_share` must not be 0.
  std::optional<Range> period = {};
  /// 1 or 2. A user who would have fewer items is drawn again. Some of the model's must have so
  /// many.
  int32_t least_items = 1;

  bool splits() const { return test_fraction > 0 || leave_one_out || test_after; }
};

/// A missing end is that of the model's span, which is first moved to the other if it lies beyond.
Range whole_period(const model::Model& model, std::optional<int64_t> from,
                   std::optional<int64_t> to);

/// From a short trial: the share of the model's users who have events in the options' period. Each
/// of a dataset's users takes as long to draw as the inverse of that.
double active_share(const model::Model& model, const GeneratorOptions& options);
/// The trial tells no smaller one from 0.
constexpr double least_active_share = 1e-4;

/// With variants, new items and those of a longer period. Throws an `Error` past 2^31 - 1, or below
/// the model's.
int32_t item_count(const model::Model& model, const GeneratorOptions& options);

/// Makes any synthetic user from their number alone. It has no communicator, keeps a reference to
/// the model, and serves one thread.
class Generator {
 public:
  Generator(const model::Model& model, const GeneratorOptions& options);
  ~Generator();

  /// Collective if `node` is. Otherwise the first `generate` builds tables of its own.
  void build_tables(const NodeTables& node);

  /// Replaces the contents of `block` with `users`, and reuses its memory.
  void generate(Range users, UserBlock& block);
  /// Passes `users` to `take` in order, in blocks of `block_users`.
  void for_each_block(Range users, const TakeBlock& take);
  /// What `generate` would make. It costs little, unless a period or a split depends on the events.
  InteractionCounts count(Range users);
  /// Of all the dataset's items. It keeps a reference to the model, and none to this.
  ItemTable item_table() const;

 private:
  struct Stages;
  std::unique_ptr<Stages> stages_;
};

/// The rows of `users`, in memory.
Interactions generate_rows(const model::Model& model, const GeneratorOptions& options, Range users);

/// Interactions or, with repeats, events.
double entries_for_each_user(const model::Model& model);

/// A round number of users for each shard. Shards grow in size and in number as the square root of
/// the dataset, from about 4 million interactions each, so that large runs keep many ranks busy and
/// small ones make no tiny files. It never depends on the number of ranks.
int64_t default_shard_users(const model::Model& model, int64_t users);

/// How many users to generate at a time, to make the best use of the cache.
int64_t block_users(const model::Model& model);

}  // namespace ratesynth::generate
