#pragma once

#include <functional>

#include "ratesynth/model/method.hpp"

// What a column provides. docs/architecture.md has the steps to add one.
namespace ratesynth::model {

/// Fills in its columns of a block whose items are drawn. It serves one thread, and what it gives a
/// user depends only on the seed, the user's number and what they have so far.
using ColumnSampler = std::function<void(UserBlock&)>;

/// Where an item of a dataset comes from.
struct ItemOrigin {
  /// The model's item that it is or takes after.
  int32_t parent = 0;
  /// False for a new item, and for every variant but the first.
  bool is_parent = true;
};
using OriginOf = std::function<ItemOrigin(int32_t item)>;

/// Learns one or more columns, for any method. A model has one of each kind, and those of columns
/// that the reference lacks stay blank.
class ColumnModel {
 public:
  virtual ~ColumnModel() = default;

  /// Collective. Learns nothing unless the reference's schema has its columns.
  virtual void fit(Collective& ranks, const Reference& reference, const FitOptions& options,
                   Fit& so_far, Log& log) = 0;
  /// Only through `Fields::optional`, so that a blank one stores nothing.
  virtual void list(Fields& add) = 0;
  /// Throws an `Error` unless the sampler can rely on it. The rest of the model is valid.
  virtual void validate(const Model& model) const = 0;
  /// Adds what it has learnt.
  virtual void extend(const Model& model, Schema& schema) const = 0;
  /// Empty for a blank one. The sampler keeps references to this and to the model.
  virtual ColumnSampler make_sampler(const Model& model, uint64_t seed) const = 0;
  /// The events that the sampler would add to the block's users, of whom only the degrees are set.
  virtual int64_t count_events(const Model& /*model*/, uint64_t /*seed*/,
                               const UserBlock& /*block*/) const {
    return 0;
  }
  /// Whether the item comes or goes within the model's span, so that a later span would have
  /// another.
  virtual bool is_dated(int32_t /*item*/) const { return false; }
  /// At most one kind has any. It keeps references like a sampler, and a copy of `origin_of`.
  virtual ItemTable item_table(const Model& /*model*/, uint64_t /*seed*/,
                               const OriginOf& /*origin_of*/) const {
    return {};
  }
};

/// Makes a blank one.
using ColumnMaker = std::shared_ptr<ColumnModel> (*)();

template <class Learnt>
std::shared_ptr<ColumnModel> blank_column() {
  return std::make_shared<Learnt>();
}

/// The parts that models are made of.
struct Registry {
  std::span<const Method* const> methods;
  /// In the order in which they fill a block.
  std::span<const ColumnMaker> columns = {};

  /// For a file to be read into. Its method is null if none has this code.
  Model blank_model(int64_t method_code) const;
};

/// Collective. Completes a fit of the items with the reference's columns.
Model fit_columns(Collective& ranks, const Reference& reference, const FitOptions& options,
                  std::span<const ColumnMaker> columns, Fit so_far, Log& log);

/// The method's sampler, followed by those of the columns. It keeps a reference to the model.
std::unique_ptr<ItemSampler> make_sampler(const Model& model, uint64_t seed,
                                          const NodeTables& node = {});

/// The events that this sampler would give the block's users, of whom only the degrees are set.
int64_t count_events(const Model& model, uint64_t seed, const UserBlock& block);

/// Collective. Gives the ranks whose `model` is empty that of their node's first.
void share_on_node(Model& model, const Registry& registry, const NodeTables& node);

}  // namespace ratesynth::model
