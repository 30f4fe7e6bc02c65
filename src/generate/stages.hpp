#pragma once

#include "ratesynth/core/interactions.hpp"
#include "ratesynth/core/user_block.hpp"
#include "ratesynth/generate/generator.hpp"
#include "ratesynth/model/model.hpp"
#include "ratesynth/sampling/alias_table.hpp"
#include "ratesynth/sampling/user_keys.hpp"

// What the generator does before and after a method chooses the items.
namespace ratesynth::generate {

/// Draws each user's cluster and degree, as one pair from their joint histogram.
class ProfileSampler {
 public:
  ProfileSampler(const model::Model& model, uint64_t seed);

  /// Sets the block's `first_user`, `clusters` and `rows.offsets`.
  void draw(Range users, UserBlock& block);

 private:
  struct Profile {
    int32_t cluster;
    int32_t degree;
  };

  uint64_t seed_;
  sampling::AliasTable alias_;
  std::vector<Profile> profiles_;
  sampling::UserKeys keys_;
};

/// Replaces each item i with one of its variants, i * scale + v, which keeps rows sorted.
///
/// The variants lie on a ring, and each user has a home on it. Most of their items are the home
/// variant, which keeps tastes learnable. The rest stray, at distances spread evenly over the
/// powers of two, which joins the homes into a small world. `rows.items` needs a vector of slack.
void choose_variants(const sampling::UserKeys& keys, int32_t scale, Interactions& rows);

/// Holds out a uniform sample of each user's items, and always leaves them one to train on.
class Splitter {
 public:
  explicit Splitter(const GeneratorOptions& options) : options_(options) {}

  /// Sets `held_out.offsets` from the whole rows' offsets.
  void draw_counts(UserBlock& block);
  /// Moves the held-out items from `rows` to `held_out`.
  void split(UserBlock& block);

 private:
  GeneratorOptions options_;
  sampling::UserKeys keys_;
  Buffer<uint32_t> bits_;
};

}  // namespace ratesynth::generate
