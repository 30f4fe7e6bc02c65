#include "pipeline/size_estimate.hpp"

#include <cmath>

#include "ratesynth/pipeline/plan.hpp"
#include "ratesynth/store/shard_writer.hpp"

namespace ratesynth::pipeline {
namespace {

constexpr int64_t usual_probe_rows = 1 << 16;

/// A row group has dictionaries of its own, so a probe must be about as large as one.
int64_t probe_rows(const store::DatasetPlan& plan) {
  if (!plan.format->is_parquet()) return usual_probe_rows;
  return std::clamp(plan.row_group_rows, usual_probe_rows, 32 * usual_probe_rows);
}

/// Runs of users that are each fit for a probe. They are all the users, or are spread over them,
/// since text grows with the digits of the user numbers.
std::vector<Range> probe_runs(const model::Model& model, const store::DatasetPlan& plan,
                              int64_t most_users_counted) {
  constexpr int64_t most_runs = 1 << 18;
  const double rows = 0.95 * static_cast<double>(probe_rows(plan));
  const int64_t length = std::min(
      plan.shard_users, 1 + static_cast<int64_t>(rows / generate::entries_for_each_user(model)));
  std::vector<Range> runs(
      std::min(most_runs, divide_up(std::min(plan.users, most_users_counted), length)));
  const int64_t stride = std::max(length, plan.users / std::ssize(runs));
  for (int64_t first = plan.first_user + (stride - length) / 2; Range & run : runs) {
    run = overlap({first, first + length}, plan.all_users());
    first += stride;
  }
  return runs;
}

/// items.h5, the manifest and the card.
double bytes_beside_shards(const model::Model& model, const store::DatasetPlan& plan,
                           const ItemTable& items) {
  // HDF5 keeps two 16-byte headers for each string, and pads it to 8 bytes.
  const auto stored = [](std::string_view text) { return 32 + round_up(std::ssize(text), 8); };
  int64_t bytes = 5000 + 200 * plan.shards() + 2 * std::ssize(store::to_json(plan.schema));
  for (int32_t item = 0; item < model.items(); ++item) bytes += stored(model.item_ids[item]);
  for (const ColumnSpec& column : items.columns) {
    for (const std::string& label : column.labels) bytes += stored(label);
  }
  return static_cast<double>(bytes);
}

}  // namespace

SizeEstimate estimate_size(const model::Model& model, generate::Generator& generator,
                           const store::DatasetPlan& plan, bool is_thorough) {
  const generate::GeneratorOptions whole{
      .seed = plan.seed, .period = plan.period, .least_items = generator_options(plan).least_items};
  // With a period, to count users is to draw them.
  const int64_t most_counted =
      plan.period   ? 1 + std::llround(200'000 * generate::active_share(model, whole))
      : is_thorough ? 20'000'000
                    : 200'000;
  const std::vector<Range> runs = probe_runs(model, plan, most_counted);
  generate::Generator unsplit(model, whole);
  // Running totals of the events, or else of the interactions.
  std::vector<int64_t> entries{0};
  int64_t interactions = 0;
  int64_t counted_users = 0;
  for (const Range run : runs) {
    const InteractionCounts counts = unsplit.count(run);
    entries.push_back(entries.back() + std::max(counts.training, counts.training_events));
    interactions += counts.training;
    counted_users += run.size();
  }

  const store::ItemNames names(plan, model.item_ids);
  UserBlock block;
  const auto bytes_of = [&](Range users) {
    generator.generate(users, block);
    return static_cast<double>(store::encoded_bytes(plan, names, block));
  };
  const double fixed_bytes = bytes_of({plan.first_user, plan.first_user});
  // A run is probed in proportion to its entries, so that a rare user who has most is not missed.
  const int64_t probes = divide_up((is_thorough ? 32 : 4) * usual_probe_rows, probe_rows(plan));
  std::map<int64_t, double> weights;
  for (int64_t probe = 0; probe < probes; ++probe) {
    const int64_t entry = even_share(entries.back(), 2 * probes, 2 * probe).end;
    ++weights[std::ranges::upper_bound(entries, entry) - entries.begin() - 1];
  }
  double entry_bytes = 0;
  for (const auto& [run, weight] : weights) {
    entry_bytes += weight * (bytes_of(runs[run]) - fixed_bytes) /
                   static_cast<double>(probes * (entries[run + 1] - entries[run]));
  }

  const double user_entries =
      static_cast<double>(entries.back()) / static_cast<double>(counted_users);
  const auto users = static_cast<double>(plan.users);
  const ItemTable items = generator.item_table();
  const double item_table = store::item_table_bytes(plan, model.item_ids, items);
  return {.interactions =
              users * static_cast<double>(interactions) / static_cast<double>(counted_users),
          .events = plan.schema.order ? users * user_entries : 0,
          .beside_shards = bytes_beside_shards(model, plan, items) + item_table,
          .item_table = item_table,
          .for_each_shard = fixed_bytes,
          .for_each_user = entry_bytes * user_entries};
}

}  // namespace ratesynth::pipeline
