#pragma once

#include <map>

#include "ratesynth/generate/generator.hpp"
#include "ratesynth/model/column_model.hpp"
#include "ratesynth/sampling/alias_rows.hpp"
#include "ratesynth/sampling/user_keys.hpp"

namespace ratesynth::generate {

/// Where the new items of a grown catalogue come from. Each takes after a rare real item, its
/// parent. New item j has parent j mod `parents.size()`, and the quotient is its generation.
struct Lineage {
  struct Parent {
    int32_t item;
    /// The chance that a user who would have this item has one of its children instead.
    double yield;
  };
  /// Generations that are equally likely.
  struct Band {
    Range generations;
    /// Of the interactions with new items.
    double share;
  };
  /// At least one, and no more than there are new items.
  std::vector<Parent> parents;
  std::vector<Band> bands;
};

/// For a catalogue of more `items` than the model has.
Lineage lineage_of(const model::Model& model, int32_t items);

model::OriginOf origins(const model::Model& model, const GeneratorOptions& options);

/// Replaces each item i with one of its variants, i * scale + v, which keeps rows sorted.
///
/// The variants lie on a ring, and each user has a home on it. Most of their items are the home
/// variant, which keeps preferences learnable. The rest stray, at distances spread evenly over the
/// powers of two, which joins the homes into a small world. `rows.items` needs a vector of slack.
void choose_variants(const sampling::UserKeys& keys, int32_t scale, Interactions& rows);

/// A dataset's items: the model's own, their variants, or the model's and new ones after them.
class Catalogue {
 public:
  Catalogue(const model::Model& model, const GeneratorOptions& options);

  /// Turns the model's items into the dataset's. Rows stay sorted and keep their length, and each
  /// entry keeps its other columns and its place among the events.
  void spread(UserBlock& block);
  /// How many items come at each rate, if the model's come at `rates`.
  std::map<double, double> items_by_rate(std::vector<double> rates) const;

 private:
  void bring_in_new_items(int64_t user, UserBlock& block);
  int32_t child_of(int32_t parent, uint64_t bits) const;
  /// Moves the entries of `row` whose `items` yield to `aside`, and the others to its front.
  template <class T>
  void set_aside(const int32_t* items, std::span<T> row, Buffer<T>& aside) const;

  GeneratorOptions options_;
  sampling::UserKeys keys_;
  /// Without new items it is empty, and so is all that follows.
  Lineage lineage_;
  // By real item. A yield is in units of 2^-16.
  std::vector<uint16_t> yields_;
  std::vector<int32_t> first_children_;
  sampling::AliasRows band_chances_;

  // Of one user: the parents that yield, and to which children.
  Buffer<uint32_t> bits_;
  Buffer<int32_t> parents_;
  Buffer<float> parents_values_;
  Buffer<int32_t> children_;
  Buffer<int32_t> sorted_;
};

}  // namespace ratesynth::generate
