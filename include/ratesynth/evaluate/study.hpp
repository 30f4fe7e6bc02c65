#pragma once

#include "ratesynth/core/log.hpp"
#include "ratesynth/evaluate/measures.hpp"

namespace ratesynth::evaluate {

struct Generated {
  Users users;
  /// For each user.
  std::vector<int32_t> clusters;
};

struct FittedModel {
  /// Any synthetic users. Real items keep their numbers, anonymous ones too, and others follow.
  std::function<Generated(Range users)> generate;
  /// For each real item, whether the model has its id.
  std::vector<bool> listed;
  Values cluster_sizes = {};
  /// Whether a cluster of one real user gives that user back.
  bool copies_lone_users = false;
};

/// On one rank, and on some or all of the real users.
using FitUsers = std::function<FittedModel(const Users& real, uint64_t seed)>;

/// A way to make synthetic users from real ones.
struct Recipe {
  /// With no figures yet.
  Findings findings;
  FitUsers fit;
  /// If so, an `Error` from it is recorded in its findings and the study goes on.
  bool dispensable = false;
};

using TakeUsers = std::function<void(const Users&)>;

/// Synthetic users that already exist, numbered from 0 and independent of one another.
struct ExistingUsers {
  int64_t count = 0;
  /// In blocks.
  std::function<void(Range users, const TakeUsers& take)> read;
  /// Gives an item and its variants the number that it has among the real users. Others follow.
  std::function<Users(const Users&)> with_real_items;
  /// Without this, nothing that compares items one by one is measured.
  bool shares_items = true;
  int32_t variants = 1;
};

struct StudyOptions {
  int32_t repeats = 3;
  /// How many synthetic users to search for copies. By default 20 for each real one, or up to a
  /// million existing ones. Fewer than 20 for each also limit the attacks.
  std::optional<int64_t> audit_users = {};
  double similarity_threshold = 0;
  uint64_t seed = default_seed;
};

struct Study {
  std::vector<Topic> topics;
  Findings reference = {};
  Findings baseline = {};
  /// One for each recipe, or one for the existing users.
  std::vector<Findings> synthetic = {};
  int64_t distinctive_users = 0;
};

// Both are collective. Every rank passes the same sample and gets the same study, whatever their
// number.

/// Each repeat fits afresh: on all of `real`, and on half of it for the attacks and transfer.
Study study_recipes(Collective& ranks, const Sample& real, const std::vector<Recipe>& recipes,
                    const StudyOptions& options, Log& log);

/// Each repeat compares equally many real and synthetic users. No attack is run, for there are no
/// real users whom the model is known not to have seen.
Study study_existing(Collective& ranks, const Sample& real, const ExistingUsers& existing,
                     const StudyOptions& options, Log& log);

}  // namespace ratesynth::evaluate
