#pragma once

#include "ratesynth/generate/growth.hpp"
#include "ratesynth/pipeline/plan.hpp"
#include "ratesynth/store/dataset_job.hpp"

namespace ratesynth::pipeline {

/// How a front end stops a job between two blocks of users.
struct Stopping {
  /// Called once the job has partial files to tidy up.
  std::function<void()> defer = [] {};
  std::function<bool()> is_requested = [] { return false; };
};

/// Collective. Writes the shards of the target's part that the folder lacks. Only rank 0 learns
/// more of the outcome than `was_stopped`.
store::JobOutcome write_dataset(Collective& ranks, const model::Model& model,
                                store::DatasetTarget target, const Stopping& stopping, Log& log);

/// Writes an even share of the users, by the target's part, to standard output. Not collective.
void stream_dataset(const model::Model& model, const store::DatasetTarget& target,
                    std::optional<double> pace, Log& log);

/// In events a second.
struct EventRates {
  double mean = 0;
  /// Over the busiest `peak_seconds`: an hour, unless the times are coarser or span less.
  double peak = 0;
  int64_t peak_seconds = 0;
};

/// What a dataset will come to, from counting some of its users and encoding a few in memory.
struct Forecast {
  int64_t interactions = 0;
  /// With order.
  int64_t events = 0;
  /// Of the whole folder.
  int64_t bytes = 0;
  /// Of the shards of this part that are not finished yet.
  int64_t bytes_to_write = 0;
  /// What a sort by time takes besides, until they are.
  int64_t scratch_bytes = 0;
  int64_t free_bytes = 0;
  /// This process's peak so far, which after a thorough forecast is what writing takes.
  int64_t memory_bytes = 0;
  // Only a thorough forecast has these three.
  generate::ItemUse item_use = {};
  /// With times.
  std::optional<EventRates> rates = {};
  /// For one rank to make and encode the whole dataset, without waiting for a disk.
  double rank_seconds = 0;
  /// If it lacks room, the last one says so.
  std::vector<std::string> warnings = {};

  /// Short by more than the forecast can be wrong.
  bool lacks_room() const { return (bytes_to_write + scratch_bytes) / 100 * 97 > free_bytes; }
};

/// The generator follows the plan. It only reads the folder, and throws if that holds another
/// dataset.
Forecast forecast(const model::Model& model, generate::Generator& generator,
                  const store::DatasetTarget& target, bool is_thorough);

/// Of a thorough one.
std::string to_json(const Forecast& forecast, const store::DatasetTarget& target,
                    const OptionSpeller& spell);

}  // namespace ratesynth::pipeline
