#include "pipeline/disclosure.hpp"

#include <fmt/format.h>

#include "ratesynth/core/text.hpp"
#include "ratesynth/model/method.hpp"

namespace ratesynth::pipeline {
namespace {

std::string on_users(const model::Model& model) {
  const int64_t lone = model.single_user_clusters();
  const int64_t smallest = std::ranges::min(model.cluster_sizes);
  if (!model.method->copies_lone_users) {
    return fmt::format(
        "Users are drawn from fitted tastes, and the model holds no real user's row. Its smallest "
        "cluster has {}.",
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

}  // namespace

store::Disclosure disclosure_of(const model::Model& model, const store::DatasetPlan& plan) {
  store::Disclosure reveals{.real_item_ids = model.hidden_ids == 0,
                            .min_item_users = model.min_item_users(),
                            .min_support = model.tastes->link_support(),
                            .single_user_clusters = model.single_user_clusters()};
  const auto say = [&](std::string statement) {
    reveals.statements.push_back(std::move(statement));
  };
  say(on_users(model));
  say(reveals.real_item_ids
          ? "It lists the real item ids, and each item's share of the real users can be worked out."
          : "It holds no real item id. Each item keeps its share of the real users, by which "
            "someone who knows the catalogue can recognise popular items.");
  say(reveals.min_item_users == 1
          ? "An item that only one real user had can appear, and shows that somebody had it."
          : fmt::format("Items that fewer than {} real users had are left out.",
                        with_commas(reveals.min_item_users)));
  if (reveals.min_support > 0) {
    say(fmt::format(
        "Items that {} or more had in common{} come together here too, so a rare pair can show "
        "that someone known to have it took part.",
        counted(reveals.min_support, "real user"),
        plan.schema.order ? ", or one after the other," : ""));
  }
  say("The numbers of items that real users had recur, including the highest.");
  if (plan.schema.has(rating_column)) {
    say("An item's ratings follow its real ones, which for a rare item are those of a few people.");
  }
  if (plan.schema.has(time_column)) {
    say("Times show the real log's span, its busy periods and when each item was in use.");
  }
  return reveals;
}

}  // namespace ratesynth::pipeline
