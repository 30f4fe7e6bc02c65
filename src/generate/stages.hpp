#pragma once

#include "ratesynth/core/interactions.hpp"
#include "ratesynth/core/user_block.hpp"
#include "ratesynth/generate/generator.hpp"
#include "ratesynth/model/model.hpp"
#include "ratesynth/sampling/alias_rows.hpp"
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

/// Gives each event the variant that its item has in the user's row.
void copy_variants(const Interactions& rows, int32_t scale, Events& events);

/// Gives some of the users of each rare item one of its children instead, with the same rating and
/// the same place among their events. See `Lineage`.
class NewItems {
 public:
  NewItems(const model::Model& model, const GeneratorOptions& options);

  /// Rows stay sorted and keep their length.
  void bring_in(UserBlock& block);

 private:
  int32_t child_of(int32_t parent, uint64_t bits) const;
  /// Moves the entries of `row` whose `items` yield to `aside`, and the others to its front.
  template <class T>
  void set_aside(const int32_t* items, std::span<T> row, Buffer<T>& aside) const;
  void rename_events(int64_t user, Events& events) const;

  uint64_t seed_;
  int32_t real_items_;
  int32_t items_;
  int32_t parent_count_ = 0;
  // By real item. A yield is in units of 2^-16.
  std::vector<uint16_t> yields_;
  std::vector<int32_t> first_children_;
  std::vector<Range> bands_;
  sampling::AliasRows band_chances_;

  sampling::UserKeys keys_;
  Buffer<uint32_t> bits_;
  // Of one user: the parents that yield, and to which children.
  Buffer<int32_t> parents_;
  Buffer<float> parents_values_;
  Buffer<int32_t> children_;
  Buffer<int32_t> sorted_;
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
