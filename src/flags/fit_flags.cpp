#include <fmt/ranges.h>

#include "ratesynth/flags/flags.hpp"

namespace ratesynth::flags {

FlagGroup fit_flags() {
  std::vector<std::string> choices;
  for (const model::Method* method : methods::choices()) {
    choices.push_back(fmt::format("{} ({}{})", method->name, choices.empty() ? "the default; " : "",
                                  method->summary));
  }
  return {
      "Model",
      {{"method", "NAME", fmt::to_string(fmt::join(choices, ", "))},
       {"clusters", "K", "user clusters; by default they follow from the method and the reference"},
       {"min-cluster-size", "M", "merge clusters of fewer than M users into the others"},
       {"min-support", "S",
        "store a link between two items only if S real users have both (default 2)"},
       {"keep-ratings", "", "learn rating values too, not only who has which item"},
       {"hide-ids", "", "keep no real item id, and put the items in an order unrelated to them"},
       {"save-ids", "FILE.csv", "save which real id each hidden one stands for"},
       {"min-item-users", "M", "leave out the items that fewer than M real users have"}}};
}

pipeline::FitRequest fit_request(const Arguments& arguments) {
  pipeline::FitRequest request{
      .source = source_of(arguments),
      .method = chosen(arguments, "method", methods::choices()),
      .options = {.clusters = arguments.count("clusters", 1, int32_limit),
                  .min_cluster_size = arguments.count("min-cluster-size"),
                  .min_support = arguments.count("min-support"),
                  .keep_ratings = arguments.has("keep-ratings"),
                  .seed = seed_of(arguments)},
      .overwrite = arguments.has("overwrite"),
      .concealment = {.hide_ids = arguments.has("hide-ids"),
                      .min_item_users = arguments.count("min-item-users").value_or(1)},
      .ids_path = arguments.text("save-ids")};
  model::check_options(*request.method, request.options);
  return request;
}

Flag seed_flag() {
  return {"seed", "S", fmt::format("the seed of every random choice (default {})", default_seed)};
}

uint64_t seed_of(const Arguments& arguments) {
  return arguments.count("seed", 0).value_or(default_seed);
}

}  // namespace ratesynth::flags
