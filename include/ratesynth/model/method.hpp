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
  /// number, cluster and degree.
  virtual void fill(UserBlock& block) = 0;
};

/// What a method has learnt of who has which item. Ratings belong to it, since a method draws them
/// from the same cluster or user vector as the items.
class ItemModel {
 public:
  virtual ~ItemModel() = default;

  virtual void list(Fields& add) = 0;
  /// Throws an `Error` unless the sampler can rely on it. The rest of the model is valid.
  virtual void validate(const Model& model) const = 0;
  /// The sampler keeps references to this and to the model. It builds its tables through
  /// `node`.
  virtual std::unique_ptr<ItemSampler> make_sampler(const Model& model, uint64_t seed,
                                                    const NodeTables& node = {}) const = 0;
  /// How many real users each item has.
  virtual std::vector<int64_t> item_users(const Model& model) const = 0;
  /// About how many interactions the sampler should be asked for at a time.
  virtual double block_interactions(const Model& /*model*/) const { return 1 << 16; }
  /// The fewest real users behind a stored link between two items; 0 if the method stores none.
  virtual int64_t link_support() const { return 0; }
  /// The length of the vector that each synthetic user draws; 0 if they draw none.
  virtual int32_t user_factors() const { return 0; }
};

/// Collective. Does the `work` of a phase, unless an interrupted run of the same fit has saved its
/// `results`. Those in the group "users" are vectors with equally many values for each of this
/// rank's users. The others are the same on every rank, and tables come back shared on each node.
using Resumable =
    std::function<void(const std::string& phase, const std::function<void(Fields&)>& results,
                       const std::function<void()>& work)>;

struct FitOptions {
  /// Unset, these two follow from the method and the size of the reference.
  std::optional<int32_t> clusters = {};
  std::optional<int64_t> min_cluster_size = {};
  /// The fewest real users behind a link or a successor. Unset, it follows from the floor.
  std::optional<int64_t> min_support = {};
  bool keep_ratings = false;
  uint64_t seed = default_seed;
  /// As `privacy::protect` has left the reference.
  Floor floor = {};
  Resumable resumable = [](const auto&, const auto&, const auto& work) { work(); };

  int64_t link_support() const {
    return min_support.value_or(std::max<int64_t>(2, floor.min_users));
  }
};

/// A model in the making.
struct Fit {
  Model model;
  /// For each of this rank's users.
  std::vector<int32_t> cluster_of;
};

struct Method {
  std::string_view name;
  /// A few words for the help.
  std::string_view summary;
  /// Stands for it in a model file.
  int64_t code;
  /// Whether a cluster of one real user gives that user back.
  bool copies_lone_users;
  /// Whether it has a use for `min_support` without order.
  bool stores_links = false;
  /// Collective. The model has the reference's totals, its item ids, the seed and the rating scale.
  /// This calls `record_clusters` on it. Options that are set fit the reference.
  std::shared_ptr<ItemModel> (*fit)(Collective& ranks, const Reference& reference,
                                    const FitOptions& options, Fit& so_far, Log& log);
  /// For a model file to be read into.
  std::shared_ptr<ItemModel> (*blank)();
};

template <class Learnt>
std::shared_ptr<ItemModel> blank_item_model() {
  return std::make_shared<Learnt>();
}

/// Collective. Fits the items and their ratings; `fit_columns` does the rest. Every rank gets the
/// same model, whatever their number.
Fit fit_items(Collective& ranks, const Reference& reference, const Method& method,
              const FitOptions& options, Log& log);

/// Collective. Runs `find` as a resumable phase. Sets the users' clusters, and the model's cluster
/// sizes, degree histograms, iterations and inertia.
cluster::Clustering record_clusters(Collective& ranks, const Reference& reference,
                                    const FitOptions& options, Fit& so_far,
                                    const std::function<cluster::Clustering()>& find);

/// This rank's users, by cluster.
std::vector<std::vector<int64_t>> members_of(const cluster::Clustering& clustering);

}  // namespace ratesynth::model
