#pragma once

#include "ratesynth/evaluate/distributions.hpp"
#include "ratesynth/evaluate/sample.hpp"

// Kept columns and attributes. Their values are sorted into a few bins, so that one set of measures
// serves categories, sets and numbers.

namespace ratesynth::evaluate {

enum class Scope { event, user, item };

/// A set is in a bin for each of its members. Items count once for each user who has them.
struct BinnedColumn {
  Scope scope;
  std::string name;
  /// The first bin has whatever is missing, rare or unknown, however a model masks it. Then come
  /// the labels that enough real users share, commonest first, or rising ranges of numbers.
  std::vector<std::string> titles = {"missing or other"};
  /// Of numbers: where each range but the last ends. None is an extreme that few users reach.
  Values edges = {};

  bool is_in(const Users& users) const;
  // The rest take users whom it is in.
  Values shares(const Users& users) const;
  /// Of an event's bin, that of the user's next event, and whether both are of one item.
  Values step_shares(const Users& users) const;
  /// Of the pairs of user and item with an event in some bin, a share also have one in the
  /// commonest. This is its widest difference, over the bins with 2% of the real events.
  double funnel_gap(const Users& users, const Users& real) const;

  // How the bins' shares depart from their mean at each of the 1,000 most popular items, or in each
  // bin of the `others`: Lin's concordance with the real departures. It is 1 for the same, and 0
  // for a column that is shuffled.
  Figure item_agreement(const Users& users, const Users& real) const;
  Figure mutual_agreement(const Users& users, const Users& real,
                          std::span<const BinnedColumn> others) const;
};

/// Leaves out a column in which too few users share any value.
std::vector<BinnedColumn> binned_columns(const Sample& real, Scope scope);

}  // namespace ratesynth::evaluate
