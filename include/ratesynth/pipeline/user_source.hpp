#pragma once

#include "ratesynth/pipeline/plan.hpp"
#include "ratesynth/store/dataset_reader.hpp"

namespace ratesynth::pipeline {

/// A dataset's users, whether they are drawn from a model or read from a folder. Nothing here is
/// collective.
struct UserSource {
  /// Passes the users to its second argument in order, in blocks of bounded size. It serves one
  /// thread. A block may have columns that the plan leaves out.
  using Reader = std::function<void(Range, const TakeBlock&)>;

  store::DatasetPlan plan;
  /// Interactions or, with repeats, events.
  double entries_for_each_user = 0;
  /// Whether its readers call HDF5.
  bool uses_hdf5 = false;
  std::function<Vocabulary()> item_ids;
  /// The table lasts as long as this source.
  std::function<ItemTable()> item_table;
  /// A reader keeps what it needs alive, and perhaps a shard open.
  std::function<Reader()> open;
  /// Only a folder in time order has this.
  std::function<store::EventStream(bool held_out)> read_by_time = {};
  std::optional<double> pace = {};
};

/// Refuses to hold more users, or items, at once than memory has room for.
void check_room(int64_t users, double entries_for_each_user, std::string_view noun = "user");

UserSource drawn_users(const std::shared_ptr<const model::Model>& model,
                       const DatasetRequest& request, Log& log);
UserSource stored_users(const std::filesystem::path& folder);

/// It first sorts them, unless they are stored so. The stream keeps references to the source and
/// the log.
store::EventStream events_by_time(const UserSource& source, bool held_out, Log& log);

}  // namespace ratesynth::pipeline
