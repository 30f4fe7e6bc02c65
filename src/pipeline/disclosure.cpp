#include "pipeline/disclosure.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "ratesynth/core/text.hpp"
#include "ratesynth/pipeline/fit.hpp"

namespace ratesynth::pipeline {
namespace {

std::string on_users(const model::Model& model) {
  const int64_t lone = model.single_user_clusters();
  const int64_t smallest = std::ranges::min(model.cluster_sizes);
  if (!model.method->copies_lone_users) {
    return fmt::format(
        "Users are drawn from fitted distributions, and the model holds no real user's row. Its "
        "smallest cluster has {}.",
        counted(smallest, "real user"));
  }
  if (lone > 0) {
    return fmt::format(
        "Real users are copied: in {} of the model's {}, a single real user's items{} are "
        "reproduced exactly.",
        with_commas(lone), counted(model.clusters(), "cluster"),
        model.has_ratings() ? " and ratings" : "");
  }
  return fmt::format(
      "Each user mixes the items of one cluster of {} or more real users, and can come close to "
      "one of them.",
      with_commas(smallest));
}

/// 0 if the model has neither.
int64_t link_and_successor_support(const model::Model& model) {
  return std::max(model.item_model->link_support(), model.successor_support);
}

std::string guarantee_line(const model::Guarantee& guarantee) {
  return fmt::format("Differentially private for whole users, with epsilon {:g} and delta {:g}.",
                     guarantee.epsilon, guarantee.delta);
}

std::string protection_line(const model::Model& model) {
  if (model.guarantee) return guarantee_line(model.guarantee);
  const std::string floor = option("min_users", std::to_string(model.floor.min_users));
  if (model.floor.min_users == 1) {
    return fmt::format("Not protected ({}): rare items and extreme users show as they are.", floor);
  }
  const int64_t support = link_and_successor_support(model);
  const bool hides_all = model.hidden_ids != 0;
  return fmt::format(
      "Protected ({}): {} of {} have anonymous ids, extremes are bounded, and clusters have {} or "
      "more{}. For the real ids, fit with {}{}.",
      floor, with_commas(hides_all ? model.items() : model.floor.rare_items),
      counted(model.items(), "item"), counted(std::ranges::min(model.cluster_sizes), "user"),
      support > 0 ? fmt::format(", links {}", with_commas(support)) : "",
      option("save_ids", "FILE.csv"),
      hides_all ? "" : fmt::format(", or unprotected with {}", option("min_users", "1")));
}

std::string on_ids(const model::Model& model) {
  if (model.hidden_ids != 0) {
    return "It holds no real item id. Each item keeps its share of the real users, by which "
           "someone who knows the catalogue can recognise popular items.";
  }
  return fmt::format(
      "It lists the real item ids{}, and each item's share of the real users can be worked out.",
      model.floor.rare_items > 0 ? " of all but the rare items" : "");
}

}  // namespace

std::vector<std::string> statements_of(const model::Guarantee& guarantee) {
  std::vector<std::string> steps;
  for (int64_t step = 0; const float mu : guarantee.mus) {
    steps.push_back(fmt::format("{} {:.3g}", guarantee.steps[step++], mu));
  }
  return {
      guarantee_line(guarantee),
      fmt::format("Adding or removing one user with all their rows makes no outcome, and so no "
                  "conclusion about them, more than e^{:g} = {:.3g} times as likely, beyond a "
                  "chance of {:g}. That holds against any attack.",
                  guarantee.epsilon, std::exp(guarantee.epsilon), guarantee.delta),
      std::string("It covers the model and any number of datasets from it. Another fit of the same "
                  "users adds to it, as does a second account of one person. It does not hide what "
                  "is true of many users."),
      guarantee.selection_delta > 0
          ? "It names only items that many users had. The others are anonymous."
          : "The catalogue was declared public, and says nothing of which items were used.",
      fmt::format("All totals are noisy. The ledger of measurements, each with its sensitivity "
                  "over its Gaussian noise (mu): {}.",
                  fmt::join(steps, ", "))};
}

void report_protection(const model::Model& model, Log& log) {
  log.note(protection_line(model));
  if (!model.method->copies_lone_users || model.single_user_clusters() == 0) return;
  log.warn(fmt::format(
      "{} of {} clusters hold a single user, and each reproduces that real user exactly. Before "
      "you publish, fit with {} and {} left at their defaults",
      model.single_user_clusters(), model.clusters(), option("min_users"),
      option("min_cluster_size")));
}

store::Disclosure disclosure_of(const model::Model& model, const store::DatasetPlan& plan) {
  if (model.guarantee) return {.statements = statements_of(model.guarantee)};
  const bool has_floor = model.floor.min_users > 1;
  store::Disclosure reveals{.real_item_ids = model.hidden_ids == 0,
                            .min_users = model.floor.min_users,
                            .min_item_users = model.min_item_users(),
                            .min_support = link_and_successor_support(model),
                            .single_user_clusters = model.single_user_clusters()};
  const auto say = [&](std::string statement) {
    reveals.statements.push_back(std::move(statement));
  };
  say(spell_options(protection_line(model), as_flag));
  say(on_users(model));
  say(on_ids(model));
  if (reveals.min_item_users > 1) {
    say(fmt::format("Items that fewer than {} real users had are left out.",
                    with_commas(reveals.min_item_users)));
  } else if (!has_floor) {
    say("An item that only one real user had can appear, and shows that somebody had it.");
  }
  if (reveals.min_support > 0) {
    say(fmt::format(
        "Items that {} or more had in common{} come together here too, so a rare pair can show "
        "that someone known to have it took part.",
        counted(reveals.min_support, "real user"),
        plan.schema.order ? ", or one after the other," : ""));
  }
  say(fmt::format("The numbers of items that real users had recur, {} the highest.",
                  has_floor ? "except" : "including"));
  if (plan.schema.has(rating_column)) {
    say(has_floor ? "An item's ratings follow its real ones. Those of the rare items are pooled."
                  : "An item's ratings follow its real ones, which for a rare item are those of a "
                    "few people.");
  }
  if (std::ranges::any_of(plan.schema.columns, [](auto& column) {
        return column != rating_column && column != time_column;
      })) {
    say(fmt::format(
        "An item's kept columns follow its real ones{}.",
        has_floor ? ", unless it is rare. Rare categories are masked, and extreme numbers bounded"
                  : ""));
  }
  if (!plan.schema.user_columns.empty())
    say("Users' attributes are drawn. They go with items and with each other as the real ones do.");
  if (!plan.schema.item_columns.empty())
    say("An item with a real id has its real attributes. Those of the others are drawn.");
  if (plan.schema.has(time_column)) {
    say("Times show the real log's span, its busy periods and hours, and when each common item was "
        "in use.");
  }
  return reveals;
}

}  // namespace ratesynth::pipeline
