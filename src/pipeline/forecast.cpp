#include <fmt/format.h>

#include <cmath>
#include <ctime>
#include <nlohmann/json.hpp>

#include "pipeline/size_estimate.hpp"
#include "pipeline/time_sample.hpp"
#include "ratesynth/core/machine.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/pipeline/generate.hpp"
#include "ratesynth/store/time_sort.hpp"

namespace ratesynth::pipeline {
namespace {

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
    const auto scratch = static_cast<double>(forecast.scratch_bytes);
    warnings.push_back(fmt::format(
        "not enough disk space: {} needs about {} more{} and {} is free; make room{}",
        target.folder.string(), byte_size(scratch + static_cast<double>(forecast.bytes_to_write)),
        scratch > 0 ? fmt::format(", {} of it while sorting,", byte_size(scratch)) : "",
        byte_size(static_cast<double>(forecast.free_bytes)),
        target.plan.compress ? "" : ", or pass " + option("compress")));
  }
  return warnings;
}

/// The processor's seconds to make and encode one user. It takes all the memory that writing would.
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

}  // namespace

Forecast forecast(const model::Model& model, generate::Generator& generator,
                  const store::DatasetTarget& target, bool is_thorough) {
  const store::DatasetPlan& plan = target.plan;
  const store::FolderSurvey survey = store::survey_folder(target);
  const double user_seconds = is_thorough ? probe_seconds(model, generator, plan) : 0;
  const SizeEstimate sizes = estimate_size(model, generator, plan, is_thorough);

  double to_write = survey.has_item_table ? 0 : sizes.item_table;
  const auto pending = store::missing_shards(survey.finished, target.part.shards_of(plan));
  for (const int64_t shard : pending) {
    const int64_t even_users = divide_up(plan.users, plan.shards());
    to_write += sizes.of_shards(1, plan.by_time ? even_users : plan.users_of(shard).size());
  }
  Forecast expected{.interactions = capped(sizes.interactions),
                    .events = capped(sizes.events),
                    .bytes = capped(sizes.of_dataset(plan)),
                    .bytes_to_write = capped(to_write),
                    .free_bytes = store::room_for(target, survey),
                    .memory_bytes = peak_resident_bytes(),
                    .rank_seconds = user_seconds * static_cast<double>(plan.users)};
  if (plan.by_time && !pending.empty()) {
    const double for_each_shard = store::run_bytes_for_each_shard(plan, sizes.events);
    expected.scratch_bytes =
        capped(for_each_shard * static_cast<double>(pending.back() - pending.front() + 1));
    expected.memory_bytes += capped(store::sorting_memory_bytes(plan, sizes.events));
  }
  if (is_thorough && plan.schema.has(time_column))
    expected.rates = event_rates(model, generator, plan, sizes.events);
  if (is_thorough)
    expected.item_use = generate::expected_use(model, generator_options(plan), plan.users);
  expected.warnings = warnings_of(expected, target);
  return expected;
}

std::string to_json(const Forecast& forecast, const store::DatasetTarget& target,
                    const OptionSpeller& spell) {
  const store::DatasetPlan& plan = target.plan;
  std::vector<std::string> warnings = forecast.warnings;
  for (std::string& warning : warnings) warning = spell_options(warning, spell);
  const auto [items_used, top_shares] = forecast.item_use;
  nlohmann::ordered_json json{
      {"users", plan.users},
      {"items", plan.items},
      {"interactions", forecast.interactions},
      {"shards", plan.shards()},
      {"shard_users", plan.shard_users},
      {"part_shards", target.part.shards_of(plan).size()},
      {"bytes", forecast.bytes},
      {"bytes_to_write", forecast.bytes_to_write},
      {"free_bytes", forecast.free_bytes},
      {"memory_bytes_per_rank", forecast.memory_bytes},
      {"items_used", std::llround(items_used)},
      {"top_shares", {{"0.1%", top_shares[0]}, {"1%", top_shares[1]}, {"10%", top_shares[2]}}},
      {"seconds_on_one_rank", forecast.rank_seconds},
      {"fits", !forecast.lacks_room()},
      {"warnings", warnings}};
  if (plan.schema.order) json["events"] = forecast.events;
  if (plan.by_time) json["scratch_bytes"] = forecast.scratch_bytes;
  if (const auto& rates = forecast.rates) {
    json.update({{"mean_events_per_second", rates->mean},
                 {"peak_events_per_second", rates->peak},
                 {"peak_window_seconds", rates->peak_seconds}});
  }
  return json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace ratesynth::pipeline
