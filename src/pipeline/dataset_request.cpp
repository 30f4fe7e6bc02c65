#include "ratesynth/pipeline/dataset_request.hpp"

#include <fmt/ranges.h>

#include "ratesynth/generate/generator.hpp"
#include "ratesynth/input/times.hpp"
#include "ratesynth/store/shard_writer.hpp"

namespace ratesynth::pipeline {
namespace {

/// Refuses the option `given` unless the plan's format `is_able`.
void check_format(const store::DatasetPlan& plan, const std::string& given,
                  const std::function<bool(const store::Format&)>& is_able) {
  if (is_able(*plan.format)) return;
  std::vector<std::string_view> able;
  for (const store::Format* format : store::formats()) {
    if (is_able(*format)) able.push_back(format->name);
  }
  throw UsageError(fmt::format("{} does not go with {}, only with {}", given,
                               option("format", plan.format->name), fmt::join(able, ", ")));
}

std::vector<std::string> split_options(const DatasetRequest& request) {
  std::vector<std::string> given;
  if (request.target.plan.test_fraction > 0) given.push_back(option("test_fraction"));
  if (request.target.plan.leave_one_out) given.push_back(option("leave_one_out"));
  if (request.test_after) given.push_back(option("test_after"));
  return given;
}

/// Those that are given, by name.
std::map<std::string, std::string> time_options(const DatasetRequest& request) {
  std::map<std::string, std::string> given;
  if (request.test_after) given["test_after"] = *request.test_after;
  if (request.from) given["from"] = *request.from;
  if (request.to) given["to"] = *request.to;
  return given;
}

/// The path as seen from `folder`, with links followed. Empty if it lies outside.
std::filesystem::path way_within(const std::filesystem::path& folder,
                                 const std::filesystem::path& path) {
  std::error_code unresolved;
  const std::filesystem::path way = std::filesystem::relative(
      std::filesystem::absolute(path), std::filesystem::absolute(folder), unresolved);
  return way.empty() || *way.begin() == ".." ? "" : way;
}

}  // namespace

void check(const DatasetRequest& request) {
  const store::DatasetPlan& plan = request.target.plan;
  if (!(plan.test_fraction >= 0 && plan.test_fraction < 1)) {
    throw UsageError(option("test_fraction") + " must be at least 0 and less than 1");
  }
  if (const std::vector<std::string> splits = split_options(request); splits.size() > 1) {
    throw UsageError(fmt::format("give {} or {}, not both", splits[0], splits[1]));
  }
  for (const std::string& split : split_options(request)) {
    check_format(plan, split, std::not_fn(&store::Format::has_histories));
  }
  for (const auto& [name, text] : time_options(request)) {
    if (input::parse_time(text)) continue;
    throw UsageError(fmt::format(
        "{} takes a time such as 2014-01-31, 2014-01-31T12:00:00Z or Unix seconds, not '{}'",
        option(name), text));
  }
  if (plan.catalog_scale > 1 && (plan.grown_items > 0 || request.has_implied_items)) {
    throw UsageError(
        fmt::format("give {} or {}, not both", option("items"), option("catalog_scale")));
  }
  if (request.pace && (*request.pace <= 0 || !plan.by_time || !request.target.folder.empty())) {
    throw UsageError(fmt::format("{} takes a number above 0, and goes only with {} and {}",
                                 option("pace"), option("out", store::standard_output),
                                 option("sort", "time")));
  }
  if (plan.by_time && plan.compress && request.bytes) {
    throw UsageError(fmt::format("{} cannot foresee what {} makes of {}; give {}", option("size"),
                                 option("compress"), option("sort", "time"), option("users")));
  }
  if (plan.by_time) check_format(plan, option("sort", "time"), &store::Format::has_timed_rows);
  if (plan.item_ids) check_format(plan, option("item_ids"), &store::Format::holds_item_ids);
  if (plan.row_group_rows != store::DatasetPlan().row_group_rows) {
    check_format(plan, option("row_group_rows"), &store::Format::is_parquet);
  }
  plan.format->load();
}

void check(const DatasetRequest& request, const Schema& schema) {
  request.target.plan.format->carried(schema);
  const auto check_times = [&](bool is_given, const std::string& given) {
    require(!is_given || schema.has(time_column),
            fmt::format("{} needs a model with times; fit with {}", given, option("keep_times")));
  };
  for (const auto& [name, text] : time_options(request)) check_times(true, option(name));
  check_times(request.target.plan.by_time, request.pace ? option("pace") : option("sort", "time"));
}

void check_streamable(const DatasetRequest& request) {
  const std::string stream = option("out", store::standard_output);
  check_format(request.target.plan, stream, &store::Format::is_text);
  if (const std::vector<std::string> splits = split_options(request); !splits.empty()) {
    throw UsageError(fmt::format("{} does not go with {}: held-out rows need a file of their own",
                                 splits[0], stream));
  }
}

void check_apart(std::string_view what, const std::filesystem::path& path,
                 const std::filesystem::path& folder) {
  // A link in the folder is as bad as its target, since copying the folder may follow it.
  if (way_within(folder, path).empty() && way_within(folder, store::folder_of(path)).empty())
    return;
  throw UsageError(
      fmt::format("{} must lie outside {}: a dataset folder is what people publish, and this file "
                  "reveals more",
                  what, option("out")));
}

void check_folder(const DatasetRequest& request, std::span<const std::filesystem::path> inputs,
                  bool will_write) {
  store::DatasetTarget target = request.target;
  const auto check_no_input_in = [&](const store::DatasetPlan& files) {
    for (const std::filesystem::path& input : inputs) {
      const std::filesystem::path way = way_within(target.folder, input);
      if (way != "." && !store::is_dataset_file(way) && !files.has_file(way)) continue;
      throw UsageError(fmt::format("the dataset could replace its own input, {}; give another {}",
                                   input.string(), option("out")));
    }
  };
  check_no_input_in(target.plan);
  store::DatasetPlan& plan = target.plan;
  plan.generator_revision = generate::revision;
  if (const auto state = store::find_own_state(target)) {
    const store::DatasetPlan& found = state->manifest.plan;
    // Overwriting removes these, whatever the new dataset has.
    check_no_input_in(found);
    // Take the folder's word for all that depends on the model.
    plan.model_hash = found.model_hash;
    plan.schema = found.schema;
    plan.grown_items = found.grown_items;
    plan.test_after = found.test_after;
    plan.period = found.period;
    if (request.bytes || request.users_factor) plan.users = found.users;
    plan.shard_users = std::min(plan.users, request.shard_users.value_or(found.shard_users));
  }
  if (!store::survey_folder(target).complete && will_write) store::check_writable(target.folder);
}

}  // namespace ratesynth::pipeline
