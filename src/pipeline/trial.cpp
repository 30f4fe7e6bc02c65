#include "pipeline/trial.hpp"

#include <ctime>

#include "ratesynth/store/shard_writer.hpp"

namespace ratesynth::pipeline {
namespace {

/// Probes are spread over the dataset, since text grows with the digits of the user numbers.
Sizes probe_shards(const model::Model& model, generate::Generator& generator,
                   const store::DatasetPlan& plan, int64_t most_probes) {
  UserBlock block;
  const store::ItemNames names(plan, model.item_ids);
  const auto bytes_of = [&](int64_t first, int64_t users) {
    generator.generate({plan.first_user + first, plan.first_user + first + users}, block);
    return static_cast<double>(store::encoded_bytes(plan, names, block));
  };
  const double fixed_bytes = bytes_of(0, 0);
  // A row group has dictionaries of its own, so a probe must be about as large as one.
  constexpr int64_t usual_rows = 1 << 16;
  const int64_t probe_rows = plan.format->is_parquet
                                 ? std::clamp(plan.row_group_rows, usual_rows, 32 * usual_rows)
                                 : usual_rows;
  const int64_t probe_users =
      std::min(plan.shard_users, 1 + static_cast<int64_t>(0.95 * static_cast<double>(probe_rows) /
                                                          generate::entries_for_each_user(model)));
  const int64_t probes =
      std::min(divide_up(most_probes * usual_rows, probe_rows), plan.users / probe_users);
  double bytes = 0;
  double interactions = 0;
  for (int64_t probe = 0; probe < probes; ++probe) {
    const Range stretch = even_share(plan.users, probes, probe);
    bytes +=
        bytes_of(stretch.begin + (stretch.size() - probe_users) / 2, probe_users) - fixed_bytes;
    interactions += static_cast<double>(block.rows.size() + block.held_out.size());
  }
  return {.for_each_shard = fixed_bytes, .for_each_interaction = bytes / interactions};
}

/// items.h5, the manifest and the card.
double bytes_beside_shards(const model::Model& model, const store::DatasetPlan& plan) {
  // HDF5 keeps two 16-byte headers for each string, and pads it to 8 bytes.
  int64_t bytes = 4700 + 200 * plan.shards();
  for (int32_t item = 0; item < model.items(); ++item) {
    bytes += 32 + round_up(std::ssize(model.item_ids[item]), 8);
  }
  return static_cast<double>(bytes);
}

}  // namespace

Sizes probe_sizes(const model::Model& model, generate::Generator& generator,
                  const store::DatasetPlan& plan, bool is_thorough) {
  Sizes sizes = probe_shards(model, generator, plan, is_thorough ? 32 : 4);
  sizes.beside_shards = bytes_beside_shards(model, plan);
  sizes.mean_degree = model.mean_degree();
  if (plan.users <= (is_thorough ? 20'000'000 : 200'000)) {
    sizes.mean_degree = static_cast<double>(generator.count_interactions(plan.all_users())) /
                        static_cast<double>(plan.users);
  }
  return sizes;
}

double probe_seconds(const model::Model& model, generate::Generator& generator,
                     const store::DatasetPlan& plan) {
  constexpr double trial_seconds = 0.2;
  const store::ItemNames names(plan, model.item_ids);
  const int64_t block_users = std::min(plan.shard_users, generate::block_users(model));
  UserBlock block;
  // The first block pays for the sampler's tables.
  generator.generate({0, block_users}, block);
  const std::clock_t start = std::clock();
  double seconds = 0;
  int64_t done = 0;
  for (; done < plan.users && seconds < trial_seconds; done += block_users) {
    const int64_t first = plan.first_user + std::max<int64_t>(0, plan.users / 2 - done);
    generator.count({first, first + block_users});
    generator.generate({first, first + block_users}, block);
    store::encoded_bytes(plan, names, block);
    seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  }
  return seconds / static_cast<double>(done);
}

}  // namespace ratesynth::pipeline
