#include "cli/dataset_output.hpp"

#include <fmt/format.h>

#include <cmath>
#include "cli/command.hpp"
#include "ratesynth/core/options.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/pipeline/generate.hpp"

namespace ratesynth::cli {
namespace {

void print_forecast(const pipeline::Forecast& forecast, const store::DatasetTarget& target,
                    bool as_json, Console& console) {
  const store::DatasetPlan& plan = target.plan;
  const auto in_bytes = [](int64_t bytes) {
    return fmt::format("{} ({})", with_commas(bytes), byte_size(static_cast<double>(bytes)));
  };
  const auto as_rate = [](double rate) {
    return rate < 100 ? fmt::format("{:.3g}", rate) : with_commas(std::llround(rate));
  };
  const auto print = [&](std::string_view name, const std::string& text) {
    if (!as_json) console.result(fmt::format("{:<15}{}", name, text));
  };
  if (as_json) console.result(to_json(forecast, target, as_flag));
  print("users", with_commas(plan.users));
  print("items", with_commas(plan.items));
  print("interactions", with_commas(forecast.interactions));
  if (plan.schema.order) print("events", with_commas(forecast.events));
  if (const auto& rates = forecast.rates) {
    print("events/s", fmt::format("mean {}, peak {} over the busiest {}", as_rate(rates->mean),
                                  as_rate(rates->peak),
                                  duration_text(static_cast<double>(rates->peak_seconds))));
  }
  print("shards",
        with_commas(plan.shards()) +
            (plan.by_time ? " in time order" : " of " + counted(plan.shard_users, "user")));
  print("bytes", in_bytes(forecast.bytes));
  print("to write now", in_bytes(forecast.bytes_to_write));
  if (plan.by_time) print("scratch space", in_bytes(forecast.scratch_bytes));
  print("free space", in_bytes(forecast.free_bytes));
  print("memory a rank", in_bytes(forecast.memory_bytes));
  const auto [items_used, top_shares] = forecast.item_use;
  print("items used", "about " + with_commas(std::llround(items_used)));
  print("top items",
        fmt::format(
            "0.1% of those have {:.1f}% of the interactions, 1% have {:.1f}% and 10% have {:.1f}%",
            100 * top_shares[0], 100 * top_shares[1], 100 * top_shares[2]));
  print("time", "about " + duration_text(forecast.rank_seconds) +
                    " on one rank, before any wait for the disk");
  for (const std::string& warning : forecast.warnings) console.warn(warning);
}

void print_outcome(const store::JobOutcome& outcome, const store::DatasetTarget& target,
                   Console& console) {
  const std::string folder = target.folder.string();
  const std::string finished = fmt::format("{} of {}", with_commas(outcome.finished_shards),
                                           counted(target.plan.shards(), "shard"));
  if (outcome.manifest) {
    console.result(fmt::format("{}: {}", folder, totals_text(*outcome.manifest)));
  } else if (outcome.was_stopped) {
    console.warn(
        fmt::format("stopped by a signal with {} finished; the same command resumes", finished));
  } else {
    console.result(fmt::format("{}: part {}/{} is done; the dataset has {}", folder,
                               target.part.index, target.part.count, finished));
  }
}

}  // namespace

std::string totals_text(const store::Manifest& manifest) {
  const store::ShardRecord totals = manifest.totals();
  int64_t users = 0;
  for (const store::ShardRecord& record : manifest.shards) {
    users += manifest.plan.users_of(record.shard).size();
  }
  const auto part_text = [&](int64_t all, int64_t held_out, std::string_view noun) {
    return counted(all, noun) +
           (manifest.plan.splits() ? fmt::format(" ({} held out)", with_commas(held_out)) : "");
  };
  const std::string events = manifest.plan.schema.order
                                 ? " from " + part_text(totals.events, totals.test_events, "event")
                                 : "";
  return fmt::format(
      "{}, {} and {}{} in {} ({})", counted(users, "user"), counted(manifest.plan.items, "item"),
      part_text(totals.interactions, totals.test_interactions, "interaction"), events,
      counted(std::ssize(manifest.shards), "shard"), byte_size(static_cast<double>(totals.bytes)));
}

ExitStatus make_dataset(const model::Model& model, const pipeline::DatasetRequest& request,
                        const Arguments& arguments, Job& job) {
  const store::DatasetTarget target = pipeline::plan_dataset(request, model, job.console);
  on_root(job.ranks, [&] { pipeline::warn_of_apostrophes(target.plan, model, job.console); });
  if (target.folder.empty()) return stream_users(model, target, request.pace, job), exit_done;
  if (arguments.has("dry-run")) {
    on_root(job.ranks, [&] {
      generate::Generator generator(model, pipeline::generator_options(target.plan));
      print_forecast(pipeline::forecast(model, generator, target, true), target,
                     arguments.has("json"), job.console);
    });
    return exit_done;
  }
  const store::JobOutcome outcome = pipeline::write_dataset(
      job.ranks, model, target, {defer_stops, stop_was_requested}, job.console);
  print_outcome(outcome, target, job.console);
  return outcome.was_stopped ? exit_resumable : exit_done;
}

}  // namespace ratesynth::cli
