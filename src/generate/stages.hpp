#pragma once

#include "ratesynth/generate/generator.hpp"
#include "ratesynth/sampling/alias_table.hpp"
#include "ratesynth/sampling/user_keys.hpp"

// What the generator does before and after a method chooses the items.
namespace ratesynth::generate {

/// Draws each user's cluster and degree, as one pair from their joint histogram.
class ProfileSampler {
 public:
  ProfileSampler(const model::Model& model, const GeneratorOptions& options);

  /// Sets the block's `first_user`, `clusters` and `rows.offsets`.
  void draw(Range users, UserBlock& block);

 private:
  struct Profile {
    int32_t cluster;
    int32_t degree;
  };

  uint64_t seed_;
  int32_t least_degree_;
  sampling::AliasTable alias_;
  std::vector<Profile> profiles_;
  sampling::UserKeys keys_;
};

/// Holds out a uniform sample of each user's items, or their latest events. Unless it cuts at one
/// moment, it always leaves them one to train on.
class Splitter {
 public:
  explicit Splitter(const GeneratorOptions& options) : options_(options) {}

  /// The offsets of what is held out, from those of the whole rows or events.
  void draw_counts(int64_t first_user, const std::vector<int64_t>& whole,
                   std::vector<int64_t>& held);
  /// Moves the held-out items from `rows` to `held_out`.
  void split(UserBlock& block);
  /// Likewise from `events` to `held_out_events`, which the rows then follow.
  void split_events(UserBlock& block);

 private:
  GeneratorOptions options_;
  sampling::UserKeys keys_;
  Buffer<uint32_t> bits_;
};

}  // namespace ratesynth::generate
