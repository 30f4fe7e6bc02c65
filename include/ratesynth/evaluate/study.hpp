#pragma once

#include "ratesynth/core/collective.hpp"
#include "ratesynth/core/log.hpp"
#include "ratesynth/evaluate/findings.hpp"

namespace ratesynth::evaluate {

using TakeUsers = std::function<void(const Users&)>;

struct FittedModel {
  std::vector<int64_t> cluster_sizes;
  /// Any synthetic users, over the items that were fitted on.
  std::function<Users(Range users)> generate;
};

/// A way to make synthetic users from real ones.
struct Recipe {
  std::string method;
  /// The K asked for, if any.
  std::optional<int32_t> clusters;
  /// On one rank. Every item of `real` occurs in it, and it has the values and events wanted.
  std::function<FittedModel(const Users& real, uint64_t seed)> fit;
  /// If so, an `Error` from it is recorded in its findings and the study goes on.
  bool dispensable = false;
  /// What to give a fit for this model, each made by `option`.
  std::string options = {};
};

/// Synthetic users that already exist, numbered from 0 and independent of one another.
struct ExistingUsers {
  int64_t count = 0;
  /// In blocks. The items of the real users keep their numbers, and any others follow them.
  std::function<void(Range users, const TakeUsers& take)> read;
  /// Without this, nothing that compares items one by one is measured.
  bool shares_items = true;
  /// How many variants an item has. `read` counts them as that item, and `read_variants` does not.
  int32_t variants = 1;
  std::function<void(Range users, const TakeUsers& take)> read_variants = {};
};

struct StudyOptions {
  int32_t repeats = 3;
  /// How many synthetic users the larger search for copies looks at. By default 20 for each real
  /// one, or up to a million existing ones.
  std::optional<int64_t> audit_users = {};
  double similarity_threshold = 0;
  uint64_t seed = default_seed;
};

struct Study {
  Findings reference;
  Findings baseline;
  /// One for each recipe, or one for the existing users.
  std::vector<Findings> synthetic;
  int64_t distinctive_users = 0;
  std::vector<int32_t> leading_items;
  /// With ratings.
  std::optional<RatingBins> rating_bins;
  /// Of the real users.
  Timeline timeline;
  /// With times: where the split by time cuts, in Unix seconds.
  int64_t split_moment = 0;
};

// Both are collective. Every rank passes the same `real` users, in which every item occurs, and
// gets the same study, whatever their number. Ratings, order and times are judged if `real`
// has them.

/// Each repeat fits afresh: on all of `real`, and on half of it for membership and transfer.
Study study_recipes(Collective& ranks, const Users& real, const std::vector<Recipe>& recipes,
                    const StudyOptions& options, Log& log);

/// Each repeat compares equally many real and synthetic users. Membership is not measured, for
/// there are no real users whom the model is known not to have seen.
Study study_existing(Collective& ranks, const Users& real, const ExistingUsers& existing,
                     const StudyOptions& options, Log& log);

}  // namespace ratesynth::evaluate
