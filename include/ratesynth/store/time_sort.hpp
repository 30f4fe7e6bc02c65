#pragma once

#include "ratesynth/store/dataset_reader.hpp"
#include "ratesynth/store/shard_writer.hpp"

// An external sort by time. Consecutive users are sorted into the file of a run, and each shard
// then merges its stretch of time from all the runs. Nothing here is collective.
namespace ratesynth::store {

constexpr int64_t most_sorted_events = 500'000'000'000;
/// A run is sorted in batches of this size.
constexpr int64_t batch_bytes = 1 << 27;

int64_t count_runs(const DatasetPlan& plan);
Range users_of_run(const DatasetPlan& plan, int64_t run);
/// What all runs take on disk for each shard that they serve, if the dataset has so many events.
double run_bytes_for_each_shard(const DatasetPlan& plan, double events);
/// What a rank takes to write one of them.
double sorting_memory_bytes(const DatasetPlan& plan, double events);

/// Keeps only what belongs to `shards`.
void write_run(const DatasetPlan& plan, Range shards, const BlockSource& source, const Path& path,
               int64_t most_bytes = batch_bytes);

struct PieceReader;

/// One shard's part of the runs. It opens one file at a time. A damaged run is removed, and is an
/// `Error`.
class SortedShard {
 public:
  /// The files of the `runs`, in order, were written for `shards`. It keeps references to the first
  /// two, as do its streams.
  SortedShard(const DatasetPlan& plan, std::span<const std::string> runs, Range shards,
              int64_t shard);
  ~SortedShard();

  /// Of its stretch of time, except that with repeats the interactions are those of its users.
  InteractionCounts counts() const { return counts_; }
  EventStream events(bool held_out) const;
  /// Blocks with only its users' clusters and attributes, and then blocks with only events.
  void for_each_block(const TakeBlock& take) const;

 private:
  const DatasetPlan& plan_;
  int64_t shard_;
  InteractionCounts counts_;
  /// Of the users, the training events and the held-out ones.
  std::array<std::vector<PieceReader>, 3> pieces_;
};

/// Sorts the `users` of `source` at once, into a file without a name in the temporary folder. It is
/// an `Error` if that lacks room.
EventStream sort_by_time(DatasetPlan plan, Range users, const BlockSource& source,
                         double events_for_each_user, bool held_out);

}  // namespace ratesynth::store
