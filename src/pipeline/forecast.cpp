#include <fmt/format.h>

#include "ratesynth/core/machine.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/generate/generator.hpp"
#include "ratesynth/pipeline/generate.hpp"
#include "ratesynth/store/folder_survey.hpp"
#include "ratesynth/store/shard_writer.hpp"

namespace ratesynth::pipeline {
namespace {

struct ShardCosts {
  double fixed_bytes;
  double bytes_for_each_interaction;
};

/// Probes are spread over the dataset, since text grows with the digits of the user numbers.
ShardCosts probe_costs(const model::Model& model, generate::Generator& generator,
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
  return {fixed_bytes, bytes / interactions};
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

int64_t capped(double count) { return static_cast<int64_t>(std::min(count + 0.5, 9e18)); }

std::vector<std::string> warnings_of(const Forecast& forecast, const store::DatasetTarget& target) {
  std::vector<std::string> warnings;
  if (target.plan.all_users().end - 1 > int32_limit) {
    warnings.emplace_back("user numbers pass 2^31 - 1, and Spark ALS takes only int32 ids");
  }
  if (forecast.interactions > int32_limit) {
    warnings.emplace_back(
        "interactions pass 2^31 - 1: each shard fits int32 indices, but one matrix of them all "
        "needs int64");
  }
  if (const int64_t shard_bytes = forecast.bytes / target.plan.shards();
      shard_bytes > file_size_limit_bytes()) {
    warnings.push_back(fmt::format(
        "a shard takes about {}, and ulimit -f allows {}; raise it, or lower {}",
        byte_size(static_cast<double>(shard_bytes)),
        byte_size(static_cast<double>(file_size_limit_bytes())), option("shard_users")));
  }
  if (forecast.lacks_room()) {
    warnings.push_back(
        fmt::format("not enough disk space: {} needs about {} more and {} is free; make room{}",
                    target.folder.string(), byte_size(static_cast<double>(forecast.bytes_to_write)),
                    byte_size(static_cast<double>(forecast.free_bytes)),
                    target.plan.compress ? "" : ", or pass " + option("compress")));
  }
  return warnings;
}

Forecast estimate(const model::Model& model, generate::Generator& generator,
                  const store::DatasetTarget& target, bool is_thorough) {
  const store::DatasetPlan& plan = target.plan;
  const store::FolderSurvey survey = store::survey_folder(target);
  double degree = model.mean_degree();
  if (plan.users <= (is_thorough ? 20'000'000 : 200'000)) {
    degree = static_cast<double>(generator.count_interactions(plan.all_users())) /
             static_cast<double>(plan.users);
  }
  const ShardCosts costs = probe_costs(model, generator, plan, is_thorough ? 32 : 4);
  const auto bytes_of = [&](int64_t shards, int64_t users) {
    return static_cast<double>(shards) * costs.fixed_bytes +
           static_cast<double>(users) * degree * costs.bytes_for_each_interaction;
  };

  double to_write = 0;
  for (const int64_t shard : store::missing_shards(survey.finished, target.part.shards_of(plan))) {
    to_write += bytes_of(1, plan.users_of(shard).size());
  }
  Forecast expected{
      .interactions = capped(static_cast<double>(plan.users) * degree),
      .events =
          capped(static_cast<double>(plan.users) * degree *
                 (static_cast<double>(model.events) / static_cast<double>(model.interactions))),
      .bytes = capped(bytes_of(plan.shards(), plan.users) + bytes_beside_shards(model, plan)),
      .bytes_to_write = capped(to_write),
      .free_bytes = store::room_for(target, survey),
      .memory_bytes = peak_resident_bytes()};
  expected.warnings = warnings_of(expected, target);
  return expected;
}

}  // namespace

Forecast forecast(const model::Model& model, const store::DatasetTarget& target) {
  generate::Generator generator(model, generator_options(target.plan));
  // A block of full size, so that the process has taken all the memory that writing would.
  UserBlock block;
  generator.generate({0, std::min(target.plan.shard_users, generate::block_users(model))}, block);
  return estimate(model, generator, target, true);
}

Forecast quick_forecast(const model::Model& model, generate::Generator& generator,
                        const store::DatasetTarget& target) {
  return estimate(model, generator, target, false);
}

}  // namespace ratesynth::pipeline
