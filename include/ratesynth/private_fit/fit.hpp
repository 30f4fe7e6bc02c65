#pragma once

#include <optional>

#include "ratesynth/core/log.hpp"
#include "ratesynth/core/reference.hpp"
#include "ratesynth/model/model.hpp"

// A fit with user-level differential privacy. docs/privacy.md gives the argument.
namespace ratesynth::private_fit {

/// All of it is public.
struct Options {
  double epsilon = 1;
  /// Unset, it is 10^-6, or less for over 100,000 users.
  std::optional<double> delta = {};
  /// Distinct ids in their canonical order. Without it, items are selected privately.
  std::optional<Vocabulary> catalogue = {};
  /// Rising. Empty for a model without ratings.
  std::vector<float> rating_levels = {};
  /// Of the work on the noisy sums. The noise has no seed.
  uint64_t seed = 0;
  /// For the model's `Guarantee`.
  uint64_t options_hash = 0;
};

/// That of every private model.
const model::Method& method();

/// Throws a usage error for a budget out of range.
void check_budget(double epsilon, std::optional<double> delta);

/// Collective. Every rank gets the same model, and each call another: it spends the budget anew.
model::Model fit(Collective& ranks, Reference reference, const Options& options, Log& log);

}  // namespace ratesynth::private_fit
