#pragma once

#include "ratesynth/cluster/kmeans.hpp"
#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/node_tables.hpp"
#include "ratesynth/core/user_block.hpp"
#include "ratesynth/model/model.hpp"

// What a method provides. docs/architecture.md has the steps to add one.
namespace ratesynth::model {

/// How far past the last row of a block a sampler may write, so that it can store whole vectors.
constexpr int64_t row_slack = 64;

/// Decides which items a user has, and how they rate them. It serves one thread.
class ItemSampler {
 public:
  virtual ~ItemSampler() = default;

  /// Fills `block.rows.items`, sorted and unique in each row, and `block.rows.values` if the model
  /// has ratings. The caller has set `first_user`, `clusters` and `rows.offsets`, and has sized
  /// both arrays with `row_slack` to spare. A row depends only on the seed and on its user's
  /// number, cluster and degree. A model with order also replaces `block.events`, with the same
  /// items and ratings.
  virtual void fill(UserBlock& block) = 0;
};

/// What a method has learnt beyond the rest of the `Model`.
class Tastes {
 public:
  virtual ~Tastes() = default;

  virtual void list(Fields& add) = 0;
  /// Throws an `Error` unless the sampler can rely on them. The rest of the model is valid.
  virtual void validate(const Model& model) const = 0;
  /// The sampler keeps references to these tastes and to the model. It builds its tables through
  /// `node`.
  virtual std::unique_ptr<ItemSampler> make_sampler(const Model& model, uint64_t seed,
                                                    const NodeTables& node = {}) const = 0;
  /// The events that the sampler would give the block's users, of whom only the degrees are set.
  virtual int64_t count_events(const Model& /*model*/, uint64_t /*seed*/,
                               const UserBlock& /*block*/) const {
    return 0;
  }
  /// How many real users each item has.
  virtual std::vector<int64_t> item_users(const Model& model) const = 0;
  /// About how many interactions the sampler should be asked for at a time.
  virtual double block_interactions(const Model& /*model*/) const { return 1 << 16; }
  /// The fewest real users behind a stored link between two items; 0 if the method stores none.
  virtual int64_t link_support() const { return 0; }
};

struct FitOptions {
  /// Unset, these two follow from the method and the size of the reference.
  std::optional<int32_t> clusters = {};
  std::optional<int64_t> min_cluster_size = {};
  /// The fewest real users behind a link between two items. Unset, it is the method's default.
  std::optional<int64_t> min_support = {};
  bool keep_ratings = false;
  uint64_t seed = default_seed;
};

struct Method {
  std::string_view name;
  /// A few words for the help.
  std::string_view summary;
  /// Stands for it in a model file.
  int64_t code;
  /// Whether a cluster of one real user gives that user back.
  bool copies_lone_users;
  /// With times and repeats.
  bool learns_order = false;
  /// Whether it takes `min_support`.
  bool stores_links = false;
  /// Collective. `model` has the reference's totals, its item ids, the seed and the rating scale.
  /// This calls `record_clusters` on it, or replaces it by that of another method. Options that
  /// are set fit the reference.
  std::shared_ptr<Tastes> (*fit)(Collective& ranks, const Reference& reference,
                                 const FitOptions& options, Model& model, Log& log);
  /// For a model file to be read into.
  std::shared_ptr<Tastes> (*blank_tastes)();
};

/// Throws a usage error for an option that the method has no use for. `fit` checks this too.
void check_options(const Method& method, const FitOptions& options);

/// Collective. Every rank gets the same model, whatever their number.
Model fit(Collective& ranks, const Reference& reference, const Method& method,
          const FitOptions& options, Log& log);

/// Collective. Sets the model's cluster sizes, degree histograms, iterations and inertia.
void record_clusters(Collective& ranks, const Reference& reference,
                     const cluster::Clustering& clustering, Model& model);

/// Collective. Gives the ranks whose `model` is empty that of their node's first, whose method is
/// one of `methods`.
void share_on_node(Model& model, std::span<const Method* const> methods, const NodeTables& node);

/// This rank's users, by cluster.
std::vector<std::vector<int64_t>> members_of(const cluster::Clustering& clustering);

}  // namespace ratesynth::model
