#include "cli/dataset_request.hpp"

#include <fmt/format.h>

#include "cli/fit_flags.hpp"
#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/generate/shard_plan.hpp"
#include "ratesynth/store/model_file.hpp"

namespace ratesynth::cli {
namespace {

constexpr int64_t most_users = 1'000'000'000'000'000'000;

double test_fraction_of(const Arguments& arguments) {
  const double fraction = arguments.number("test-fraction").value_or(0);
  if (fraction < 0 || fraction >= 1) {
    throw UsageError("--test-fraction must be at least 0 and less than 1");
  }
  if (fraction > 0 && arguments.has("leave-one-out")) {
    throw UsageError("give --test-fraction or --leave-one-out, not both");
  }
  return fraction;
}

}  // namespace

FlagGroup dataset_flags() {
  return {
      "Dataset",
      {{"users", "N", "how many users to make; takes K, M, B and T, as in 250M"},
       {"out", "DIR", "the dataset's folder; the same command resumes an unfinished one"},
       seed_flag(),
       {"format", "NAME", "hdf5 (the default), csv, recbole or adjacency"},
       {"compress", "", "deflate the shards; smaller, and slower to write"},
       {"test-fraction", "F", "hold out this share of each user's items, never their last"},
       {"leave-one-out", "", "hold out one item of each user who has two or more"},
       {"catalog-scale", "M", "give each real item M variants, for M times the items"},
       {"shard-users", "N",
        "users in each shard; by default it follows from --users and the model"},
       {"first-user", "N", "the number of the first user (default 0), to extend another dataset"},
       {"part", "I/N", "write only part I of N, I from 0; the last to finish writes the manifest"},
       {"overwrite", "", "replace a different dataset or model"},
       {"dry-run", "", "print the size, memory and free space, and write nothing"},
       {"json", "", "with --dry-run, print JSON"}}};
}

store::Part part_of(const Arguments& arguments) {
  const std::string text = arguments.text("part").value_or("0/1");
  const size_t slash = text.find('/');
  if (slash == std::string::npos) throw UsageError("--part takes I/N, such as 0/8");
  const store::Part part{parse_count("part", text.substr(0, slash), 0, int32_limit),
                         parse_count("part", text.substr(slash + 1), 0, int32_limit)};
  if (part.index >= part.count) {
    throw UsageError(fmt::format("--part {}: I counts from 0, so it must be less than N", text));
  }
  return part;
}

DatasetRequest dataset_request(const Arguments& arguments) {
  DatasetRequest request;
  store::DatasetPlan& plan = request.target.plan;
  plan.users = parse_count("users", arguments.required_text("users"), 1, most_users);
  plan.first_user = arguments.count("first-user", 0, most_users).value_or(0);
  plan.seed = seed_of(arguments);
  plan.format =
      static_cast<store::Format>(arguments.choice("format", store::format_names()).value_or(0));
  plan.compress = arguments.has("compress");
  plan.test_fraction = test_fraction_of(arguments);
  plan.leave_one_out = arguments.has("leave-one-out");
  plan.catalog_scale =
      static_cast<int32_t>(arguments.count("catalog-scale", 1, int32_limit).value_or(1));

  request.target.folder = arguments.required_text("out");
  request.target.part = part_of(arguments);
  request.target.overwrite = arguments.has("overwrite");
  request.shard_users = arguments.count("shard-users", 1, most_users);
  request.dry_run = arguments.has("dry-run");
  request.json = arguments.has("json");
  if (request.json && !request.dry_run) throw UsageError("--json goes with --dry-run");
  return request;
}

store::DatasetTarget target_for(const DatasetRequest& request, const model::Model& model) {
  store::DatasetTarget target = request.target;
  store::DatasetPlan& plan = target.plan;
  plan.model_hash = store::model_hash(model);
  plan.method = name_of(model.method());
  plan.items = generate::scaled_item_count(model, plan.catalog_scale);
  plan.items_checksum = store::items_checksum(model.item_ids);
  plan.has_ratings = model.has_ratings() && plan.format != store::Format::adjacency;
  plan.shard_users = std::min(
      plan.users, request.shard_users.value_or(generate::default_shard_users(model, plan.users)));

  // The margin is for chance; the exact count is checked again before each shard is written.
  const auto most_shard_users =
      static_cast<int64_t>(0.98 * int32_limit / generate::mean_degree(model));
  if (plan.shard_users > most_shard_users) {
    throw Error(fmt::format(
        "a shard holds under 2^31 interactions, so with this model --shard-users can be at most {}",
        with_commas(most_shard_users)));
  }
  if (plan.shards() > store::max_shards) {
    throw Error(fmt::format("this would make {} shards, past the limit of {}; raise --shard-users",
                            with_commas(plan.shards()), with_commas(store::max_shards)));
  }
  return target;
}

generate::GeneratorOptions generator_options(const store::DatasetPlan& plan) {
  return {.seed = plan.seed,
          .catalog_scale = plan.catalog_scale,
          .test_fraction = plan.test_fraction,
          .leave_one_out = plan.leave_one_out};
}

std::string generate_command_line(const std::string& folder, const store::DatasetPlan& plan) {
  std::string line =
      fmt::format("ratesynth generate MODEL.h5 --out {} --users {} --shard-users {} --seed {}",
                  shell_quoted(folder), plan.users, plan.shard_users, plan.seed);
  if (plan.first_user > 0) line += fmt::format(" --first-user {}", plan.first_user);
  if (plan.format != store::Format::hdf5) {
    line += fmt::format(" --format {}", store::format_names()[static_cast<int>(plan.format)]);
  }
  if (plan.compress) line += " --compress";
  if (plan.test_fraction > 0) line += fmt::format(" --test-fraction {}", plan.test_fraction);
  if (plan.leave_one_out) line += " --leave-one-out";
  if (plan.catalog_scale > 1) line += fmt::format(" --catalog-scale {}", plan.catalog_scale);
  return line;
}

}  // namespace ratesynth::cli
