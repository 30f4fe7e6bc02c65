#include "ratesynth/pipeline/plan.hpp"

#include <fmt/format.h>

#include <fmt/ranges.h>
#include <cmath>
#include "pipeline/disclosure.hpp"
#include "pipeline/trial.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/generate/generator.hpp"
#include "ratesynth/generate/growth.hpp"
#include "ratesynth/input/moments.hpp"
#include "ratesynth/store/files.hpp"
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

void check_shards(const store::DatasetTarget& target, const model::Model& model) {
  const store::DatasetPlan& plan = target.plan;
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
  check_row_groups(plan, model);
}

int64_t whole_users(double users, const std::string& cause) {
  require(users <= static_cast<double>(most_users),
          fmt::format("{} gives more users than the limit of {}", cause, with_commas(most_users)));
  return std::max<int64_t>(1, std::llround(users));
}

/// Sets the users, and what follows from their number.
void set_users(store::DatasetPlan& plan, int64_t users, const DatasetRequest& request,
               const model::Model& model) {
  plan.users = users;
  plan.shard_users =
      std::min(users, request.shard_users.value_or(generate::default_shard_users(model, users)));
  if (request.has_implied_items) {
    plan.grown_items = static_cast<int32_t>(std::min<double>(
        int32_limit, std::round(generate::implied_items(model, plan.all_users().end))));
  }
  if (plan.grown_items == model.items()) plan.grown_items = 0;
  plan.items = generate::item_count(model, generator_options(plan));
}

/// A user's bytes depend a little on how many users there are, so each guess corrects the last.
void fill_bytes(store::DatasetPlan& plan, const DatasetRequest& request,
                const model::Model& model) {
  constexpr int most_guesses = 8;
  constexpr double tolerance = 0.002;
  constexpr double usual_entry_bytes = 8;
  const double wanted = *request.bytes;
  double users = wanted / usual_entry_bytes / generate::entries_for_each_user(model);
  for (int guess = 0; guess < most_guesses; ++guess) {
    set_users(plan, whole_users(users, option("size")), request, model);
    generate::Generator generator(model, generator_options(plan));
    const Sizes sizes = probe_sizes(model, generator, plan, true);
    const double bytes = sizes.of_dataset(plan);
    if (std::abs(bytes / wanted - 1) < tolerance) return;
    require(plan.users > 1 || bytes < wanted,
            fmt::format("{} is too small: a dataset of one user takes about {}", option("size"),
                        byte_size(bytes)));
    const double room = wanted - sizes.beside_shards - sizes.for_each_shard;
    users = static_cast<double>(plan.users) * room / (room + bytes - wanted);
  }
}

void tell_of_implied_items(const store::DatasetPlan& plan, const model::Model& model, Log& log) {
  const std::string automatic = option("items", "auto");
  log.note(fmt::format("{} gives {}, of which {} are new{}", automatic, counted(plan.items, "item"),
                       with_commas(plan.items - model.items()),
                       plan.items == int32_limit ? "; that is the limit" : ""));
  if (const std::string sign = generate::sign_of_filtering(model); !sign.empty()) {
    log.warn(fmt::format(
        "the reference looks filtered, since {}. {} goes by its rarest items, so it may be far "
        "off; {} sets the size outright",
        sign, automatic, option("items", "N")));
  }
  if (plan.first_user > 0) {
    log.warn(fmt::format(
        "{} gives another catalogue for each number of users. To extend a dataset, give {} with "
        "the items that it has",
        automatic, option("items", "N")));
  }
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
  if (plan.catalog_scale > 1 && (plan.grown_items > 0 || request.has_implied_items)) {
    throw UsageError(
        fmt::format("give {} or {}, not both", option("items"), option("catalog_scale")));
  }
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

void check_folder(const DatasetRequest& request, bool will_write) {
  store::DatasetTarget target = request.target;
  std::optional<store::FolderState> found;
  try {
    found = store::find_folder_state(target.folder, target.part);
  } catch (const Error&) {
    found.reset();  // The survey says what is wrong with it.
  }
  if (found) {
    // Take the folder's word for all that depends on the model.
    const store::DatasetPlan asked = std::exchange(target.plan, found->manifest.plan);
    store::DatasetPlan& plan = target.plan;
    if (!request.bytes && !request.users_factor) plan.users = asked.users;
    plan.shard_users = std::min(plan.users, request.shard_users.value_or(plan.shard_users));
    plan.seed = asked.seed;
    plan.first_user = asked.first_user;
    plan.format = asked.format;
    plan.compress = asked.compress;
    plan.item_ids = asked.item_ids;
    plan.test_fraction = asked.test_fraction;
    plan.leave_one_out = asked.leave_one_out;
    plan.catalog_scale = asked.catalog_scale;
  }
  if (!store::survey_folder(target).complete && will_write) store::check_writable(target.folder);
}

void check_limits(Collective& ranks, DatasetRequest request, const Reference& reference) {
  model::Model totals;
  totals.users = reference.total_users;
  totals.interactions = reference.total_interactions;
  totals.events = reduce(ranks, reference.events.size());
  totals.item_ids = reference.item_ids;
  store::DatasetPlan& plan = request.target.plan;
  plan.row_group_rows = request.row_group_rows.value_or(plan.row_group_rows);
  // What only a sampler can tell is left at its least.
  request.has_implied_items = false;
  const int64_t users =
      request.bytes ? 1
      : request.users_factor
          ? whole_users(*request.users_factor * static_cast<double>(totals.users), option("users"))
          : plan.users;
  set_users(plan, users, request, totals);
  check_shards(request.target, totals);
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
  plan.items_checksum = store::items_checksum(model.item_ids);
  plan.has_ratings = model.has_ratings() && plan.format->holds_ratings;
  plan.timeline = model.timeline();
  plan.timeline.times &= plan.format->holds_times;
  if (request.test_after) plan.test_after = moment_within_span(*request.test_after, model);
  plan.row_group_rows = request.row_group_rows.value_or(plan.row_group_rows);
  if (request.bytes) {
    fill_bytes(plan, request, model);
    log.note(fmt::format("{} gives {}", option("size"), counted(plan.users, "user")));
  } else if (request.users_factor) {
    const double users = *request.users_factor * static_cast<double>(model.users);
    set_users(plan, whole_users(users, option("users")), request, model);
  } else {
    set_users(plan, plan.users, request, model);
  }
  if (request.has_implied_items) tell_of_implied_items(plan, model, log);

  check_shards(target, model);
  plan.reveals = disclosure_of(model, plan);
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
          .items = plan.grown_items,
          .test_fraction = plan.test_fraction,
          .leave_one_out = plan.leave_one_out,
          .test_after = plan.test_after};
}

}  // namespace ratesynth::pipeline
