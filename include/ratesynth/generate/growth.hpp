#pragma once

#include <array>

#include "ratesynth/generate/generator.hpp"

// How many items a dataset has, and how they are used. docs/methods.md describes the law.
namespace ratesynth::generate {

/// The items that so many real users would have, and never fewer than the reference had.
double implied_items(const model::Model& model, int64_t users);
/// Likewise over a period, whose users are shared among its copies of the span.
double implied_items(const model::Model& model, int64_t users, Range period);

/// Why the reference seems to have lost its rare items or users; empty if it does not.
std::string sign_of_filtering(const model::Model& model);

inline constexpr std::array top_fractions{0.001, 0.01, 0.1};

struct ItemUse {
  /// Those that some user has.
  double items = 0;
  /// The share of the interactions in each of the `top_fractions` of those items.
  std::array<double, top_fractions.size()> top_shares{};
};

/// `items` that each have the same number of `users`, which need not be whole.
struct LikeItems {
  double users;
  double items;
};

ItemUse use_of(std::vector<LikeItems> catalogue);

/// From a short trial.
ItemUse expected_use(const model::Model& model, const GeneratorOptions& options, int64_t users);

}  // namespace ratesynth::generate
