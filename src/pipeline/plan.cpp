#include "ratesynth/pipeline/plan.hpp"

#include <fmt/format.h>

#include <cmath>

#include "pipeline/disclosure.hpp"
#include "pipeline/size_estimate.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/generate/growth.hpp"
#include "ratesynth/input/times.hpp"
#include "ratesynth/store/model_file.hpp"
#include "ratesynth/store/time_sort.hpp"

namespace ratesynth::pipeline {
namespace {

/// The request has been checked, so the text is a time.
std::optional<int64_t> moment_of(const std::optional<std::string>& text, Range span) {
  if (!text) return {};
  // Seconds from the start of a log can look like yyyymmdd.
  const int64_t seconds = std::strtoll(text->c_str(), nullptr, 10);
  return std::to_string(seconds) == text && span.contains(seconds) ? seconds
                                                                   : input::parse_time(*text);
}

void set_period(store::DatasetPlan& plan, const DatasetRequest& request,
                const model::Model& model) {
  const Range span{model.time_span.front(), model.time_span.back() + 1};
  const Range period =
      generate::whole_period(model, moment_of(request.from, span), moment_of(request.to, span));
  const std::string given = fmt::format("{} {}", option("from", input::time_text(period.begin)),
                                        option("to", input::time_text(period.end)));
  if (period.empty())
    throw UsageError(given + " leaves no time: the period must end after it starts");
  plan.period = period;
  require(
      generate::active_share(model, generator_options(plan)) >= generate::least_active_share,
      fmt::format(
          "{} is too short or too quiet: under 1 in {:.0f} of the model's users are active then",
          given, 1 / generate::least_active_share));
}

int64_t moment_within_span(const std::string& text, const store::DatasetPlan& plan,
                           const model::Model& model) {
  const Range span = plan.period.value_or(Range{model.time_span.front(), model.time_span.back()});
  const int64_t moment = moment_of(text, span).value_or(span.end);
  require(span.contains(moment),
          fmt::format("{} would hold out {}: the events run from {} to {}",
                      option("test_after", text), moment < span.begin ? "everything" : "nothing",
                      input::time_text(span.begin), input::time_text(span.end)));
  return moment;
}

/// Holding out leaves each user an entry to train on.
void check_holds_out(const store::DatasetPlan& plan, const model::Model& model) {
  if (!plan.leave_one_out && plan.test_fraction == 0) return;
  require(generate::entries_for_each_user(model) > 1,
          fmt::format("{} would hold out nothing: each of the model's users has just one item",
                      option(plan.leave_one_out ? "leave_one_out" : "test_fraction")));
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
  const double events = static_cast<double>(plan.users) * generate::entries_for_each_user(model);
  require(!plan.by_time || events <= store::most_sorted_events,
          fmt::format("{} takes at most {} events; make fewer users at a time",
                      option("sort", "time"), with_commas(store::most_sorted_events)));
  check_row_groups(plan, model);
  check_holds_out(plan, model);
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
    const int64_t all = plan.all_users().end;
    const double items = plan.period ? generate::implied_items(model, all, *plan.period)
                                     : generate::implied_items(model, all);
    plan.grown_items = static_cast<int32_t>(std::min<double>(int32_limit, std::round(items)));
  }
  plan.items = generate::item_count(model, generator_options(plan));
  plan.grown_items = plan.catalog_scale == 1 && plan.items > model.items() ? plan.items : 0;
}

/// A user's bytes depend a little on how many users there are, so each guess corrects the last. One
/// user can outweigh hundreds, so guesses stay between those that were too few and too many.
int64_t users_filling(store::DatasetPlan plan, const DatasetRequest& request,
                      const model::Model& model) {
  constexpr int most_guesses = 16;
  constexpr double tolerance = 0.002;
  constexpr double usual_entry_bytes = 8;
  const double wanted = *request.bytes;
  double guess = wanted / usual_entry_bytes / generate::entries_for_each_user(model);
  Range untried{1, most_users + 1};
  int64_t best = 1;
  double least_error = std::numeric_limits<double>::infinity();
  for (int turn = 0; turn < most_guesses && least_error > tolerance && !untried.empty(); ++turn) {
    int64_t users = whole_users(guess, option("size"));
    if (users == untried.begin - 1) ++users;
    if (!untried.contains(users)) users = untried.begin + untried.size() / 2;
    set_users(plan, users, request, model);
    generate::Generator generator(model, generator_options(plan));
    const SizeEstimate size = estimate_size(model, generator, plan, true);
    const double bytes = size.of_dataset(plan);
    const double error = std::abs(bytes / wanted - 1);
    require(users > 1 || bytes < wanted || error < tolerance,
            fmt::format("{} is too small: a dataset of one user takes about {}", option("size"),
                        byte_size(bytes)));
    if (error < least_error) std::tie(best, least_error) = std::pair(users, error);
    bytes < wanted ? untried.begin = users + 1 : untried.end = users;
    const double room = wanted - size.beside_shards - size.for_each_shard;
    guess = static_cast<double>(users) * room / (room + bytes - wanted);
  }
  return best;
}

/// Unless the request gives bytes.
int64_t users_asked(const DatasetRequest& request, const model::Model& model) {
  if (!request.users_factor) return request.target.plan.users;
  return whole_users(
      *request.users_factor * static_cast<double>(model.users + model.left_out_users),
      option("users"));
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

void check_limits(Collective& ranks, DatasetRequest request, const Reference& reference) {
  check(request, reference.schema);
  if (request.target.folder.empty()) store::check_streamable(reference.schema);
  model::Model totals;
  totals.users = reference.total_users;
  totals.interactions = reference.total_interactions;
  totals.events = reduce(ranks, reference.events.size());
  totals.item_ids = shared_copy(reference.item_ids);
  // What only a sampler can tell is left at its least.
  request.has_implied_items = false;
  set_users(request.target.plan, request.bytes ? 1 : users_asked(request, totals), request, totals);
  check_shards(request.target, totals);
}

store::DatasetTarget plan_dataset(const DatasetRequest& request, const model::Model& model,
                                  Log& log) {
  log.phase("plan");
  check(request);
  check(request, model.schema());
  store::DatasetTarget target = request.target;
  store::DatasetPlan& plan = target.plan;
  plan.model_hash = store::model_hash(model);
  plan.method = model.method->name;
  plan.items_checksum = store::items_checksum(model.item_ids);
  plan.generator_revision = generate::revision;
  plan.schema = plan.format->carried(model.schema());
  require(
      !plan.format->has_histories || std::ranges::max(model.degrees.keys) > 1,
      option("format", plan.format->name) + " needs users with two items, and the model has none");
  if (request.from || request.to) set_period(plan, request, model);
  if (request.test_after) plan.test_after = moment_within_span(*request.test_after, plan, model);
  set_users(plan, request.bytes ? users_filling(plan, request, model) : users_asked(request, model),
            request, model);
  if (request.bytes)
    log.note(fmt::format("{} gives {}", option("size"), counted(plan.users, "user")));
  if (request.has_implied_items) tell_of_implied_items(plan, model, log);

  check_shards(target, model);
  plan.reveals = disclosure_of(model, plan);
  plan.guarantee = model.guarantee;
  for (const Schema fitted = model.schema(); const ColumnSpec& column : fitted.columns) {
    if (plan.schema.has(column)) continue;
    log.warn(fmt::format("{} lists have no place for {}s, so they are left out", plan.format->name,
                         column.name));
  }
  return target;
}

void warn_of_apostrophes(const store::DatasetPlan& plan, const model::Model& model, Log& log) {
  Schema schema = plan.schema;
  schema.item_columns = generate::Generator(model, generator_options(plan)).item_table().columns;
  for (const auto& [count, noun] :
       {std::pair(store::count_guarded(plan, model.item_ids), "item id"),
        {store::count_guarded(*plan.format, schema), "label"}}) {
    if (count == 0) continue;
    log.warn(
        fmt::format("an apostrophe keeps {} from being a spreadsheet's formula, so a join must "
                    "remove it; Parquet needs none",
                    counted(count, noun)));
  }
}

generate::GeneratorOptions generator_options(const store::DatasetPlan& plan) {
  return {.seed = plan.seed,
          .catalog_scale = plan.catalog_scale,
          .items = plan.grown_items,
          .test_fraction = plan.test_fraction,
          .leave_one_out = plan.leave_one_out,
          .test_after = plan.test_after,
          .period = plan.period,
          .least_items = plan.format->has_histories ? 2 : 1};
}

}  // namespace ratesynth::pipeline
