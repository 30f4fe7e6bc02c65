#include "ratesynth/pipeline/plan.hpp"

#include <fmt/format.h>

#include <fmt/ranges.h>
#include "pipeline/disclosure.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/generate/generator.hpp"
#include "ratesynth/input/moments.hpp"
#include "ratesynth/store/model_file.hpp"

namespace ratesynth::pipeline {
namespace {

int64_t parse_moment(const std::string& text) {
  if (const std::optional<int64_t> moment = input::parse_time(text)) return *moment;
  throw UsageError(fmt::format(
      "{} takes a time such as 2014-01-31, 2014-01-31T12:00:00Z or Unix seconds, not '{}'",
      option("test_after"), text));
}

int64_t moment_within_span(const std::string& text, const model::Model& model) {
  const Range span{model.time_span.front(), model.time_span.back()};
  // Seconds from the start of a log can look like yyyymmdd.
  const int64_t seconds = std::strtoll(text.c_str(), nullptr, 10);
  if (std::to_string(seconds) == text && span.contains(seconds)) return seconds;
  const int64_t moment = parse_moment(text);
  require(span.contains(moment),
          fmt::format("{} would hold out {}: the model's events run from {} to {}",
                      option("test_after", text), moment < span.begin ? "everything" : "nothing",
                      input::time_text(span.begin), input::time_text(span.end)));
  return moment;
}

void check_format_has(const store::DatasetPlan& plan, std::string_view name,
                      bool store::Format::*trait) {
  if (plan.format->*trait) return;
  std::vector<std::string_view> able;
  for (const store::Format* format : store::formats()) {
    if (format->*trait) able.push_back(format->name);
  }
  throw UsageError(fmt::format("{} does not go with {}, only with {}", option(name),
                               option("format", plan.format->name), fmt::join(able, ", ")));
}

/// A file's footer lists every row group, and readers refuse a long one.
void check_row_groups(const store::DatasetPlan& plan, const model::Model& model) {
  constexpr double most_row_groups = 20'000;
  const auto users = static_cast<double>(plan.shard_users);
  const double least_rows = users * generate::entries_for_each_user(model) / most_row_groups;
  require(users <= most_row_groups || static_cast<double>(plan.row_group_rows) >= least_rows,
          fmt::format("with shards of this size, {} must be at least {}", option("row_group_rows"),
                      with_commas(1 + static_cast<int64_t>(least_rows))));
}

}  // namespace

void check(const DatasetRequest& request) {
  const store::DatasetPlan& plan = request.target.plan;
  if (!(plan.test_fraction >= 0 && plan.test_fraction < 1)) {
    throw UsageError(option("test_fraction") + " must be at least 0 and less than 1");
  }
  std::vector<std::string> splits;
  if (plan.test_fraction > 0) splits.push_back(option("test_fraction"));
  if (plan.leave_one_out) splits.push_back(option("leave_one_out"));
  if (request.test_after) splits.push_back(option("test_after"));
  if (splits.size() > 1)
    throw UsageError(fmt::format("give {} or {}, not both", splits[0], splits[1]));
  if (request.test_after) parse_moment(*request.test_after);
  if (plan.item_ids) check_format_has(plan, "item_ids", &store::Format::holds_item_ids);
  if (request.row_group_rows) check_format_has(plan, "row_group_rows", &store::Format::is_parquet);
  plan.format->load();
}

void check(const DatasetRequest& request, Timeline timeline) {
  const store::Format& format = *request.target.plan.format;
  require(timeline.order || !format.needs_order,
          fmt::format("{} needs a model with order; fit with {} or {}",
                      option("format", format.name), option("keep_times"), option("keep_order")));
  require(timeline.times || !request.test_after,
          fmt::format("{} needs a model with times; fit with {}", option("test_after"),
                      option("keep_times")));
}

void check_apart(std::string_view name, const std::filesystem::path& path,
                 const std::filesystem::path& folder) {
  std::error_code unresolved;
  const std::filesystem::path way = std::filesystem::relative(
      std::filesystem::absolute(path), std::filesystem::absolute(folder), unresolved);
  if (way.empty() || *way.begin() == "..") return;
  throw UsageError(
      fmt::format("{} must lie outside {}: a dataset folder is what people publish, and this file "
                  "reveals more",
                  option(name), option("out")));
}

store::DatasetTarget plan_dataset(const DatasetRequest& request, const model::Model& model,
                                  Log& log) {
  log.phase("plan");
  check(request);
  check(request, model.timeline());
  store::DatasetTarget target = request.target;
  store::DatasetPlan& plan = target.plan;
  plan.model_hash = store::model_hash(model);
  plan.method = model.method->name;
  plan.items = generate::scaled_item_count(model, plan.catalog_scale);
  plan.items_checksum = store::items_checksum(model.item_ids);
  plan.has_ratings = model.has_ratings() && plan.format->holds_ratings;
  plan.timeline = model.timeline();
  plan.timeline.times &= plan.format->holds_times;
  if (request.test_after) plan.test_after = moment_within_span(*request.test_after, model);
  plan.shard_users = std::min(
      plan.users, request.shard_users.value_or(generate::default_shard_users(model, plan.users)));

  // The margin is for chance; the exact count is checked again before each shard is written.
  const auto most_shard_users =
      static_cast<int64_t>(0.98 * int32_limit / generate::entries_for_each_user(model));
  require(
      plan.shard_users <= most_shard_users,
      fmt::format("a shard holds under 2^31 interactions, so with this model {} can be at most {}",
                  option("shard_users"), with_commas(most_shard_users)));
  require(plan.shards() <= store::max_shards || target.folder.empty(),
          fmt::format("this would make {} shards, past the limit of {}; raise {}",
                      with_commas(plan.shards()), with_commas(store::max_shards),
                      option("shard_users")));
  plan.reveals = disclosure_of(model, plan);
  plan.row_group_rows = request.row_group_rows.value_or(plan.row_group_rows);
  check_row_groups(plan, model);
  if (model.has_ratings() && !plan.has_ratings) {
    log.warn(
        fmt::format("{} lists have no place for ratings, so they are left out", plan.format->name));
  }
  if (plan.timeline != model.timeline()) {
    log.warn(fmt::format("{} lists have no place for times, so only the order is kept",
                         plan.format->name));
  }
  return target;
}

generate::GeneratorOptions generator_options(const store::DatasetPlan& plan) {
  return {.seed = plan.seed,
          .catalog_scale = plan.catalog_scale,
          .test_fraction = plan.test_fraction,
          .leave_one_out = plan.leave_one_out,
          .test_after = plan.test_after};
}

}  // namespace ratesynth::pipeline
