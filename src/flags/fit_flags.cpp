#include <fmt/format.h>

#include "flags/private_flags.hpp"

namespace ratesynth::flags {

namespace {

const model::Method* method_of(const Arguments& arguments) {
  std::vector<std::string_view> names{pipeline::automatic_method};
  for (const model::Method* method : methods::all()) names.push_back(method->name);
  const size_t place = arguments.choice("method", names).value_or(0);
  return place == 0 ? nullptr : methods::all()[place - 1];
}

}  // namespace

FlagGroup fit_flags() {
  std::string choices = fmt::format("{} (the default; the more realistic of the last two)",
                                    pipeline::automatic_method);
  for (const model::Method* method : methods::all())
    choices += fmt::format(", {} ({})", method->name, method->summary);
  FlagGroup group{
      "Model",
      {{"method", "NAME", choices},
       {"keep-ratings", "", "learn rating values too, not only who has which item"},
       {"min-users", "M",
        fmt::format("the fewest real users behind any id, link or extreme (default {}); 1 turns "
                    "these protections off",
                    privacy::default_min_users)},
       {"save-ids", "FILE.csv", "save which real id each anonymous one stands for"},
       {"hide-ids", "", "keep no real item id, and put the items in an order unrelated to them"},
       {"min-item-users", "N", "leave out the items that fewer than N real users have"},
       {"clusters", "K", "user clusters; by default they follow from the method and the reference"},
       {"min-cluster-size", "N",
        "merge clusters of fewer than N users into the others (default 2M)"},
       {"min-support", "S",
        "store a link or a successor only if S real users have it (default M, at least 2)"}}};
  std::ranges::copy(private_flags(), std::back_inserter(group.flags));
  return group;
}

pipeline::FitRequest fit_request(const Arguments& arguments) {
  pipeline::FitRequest request{
      .source = source_of(arguments),
      .method = method_of(arguments),
      .options = {.clusters = arguments.count("clusters", 1, int32_limit),
                  .min_cluster_size = arguments.count("min-cluster-size"),
                  .min_support = arguments.count("min-support"),
                  .keep_ratings = arguments.has("keep-ratings"),
                  .seed = seed_of(arguments)},
      .overwrite = arguments.has("overwrite"),
      .privacy = {.min_users = arguments.count("min-users", 1, int32_limit)
                                   .value_or(privacy::default_min_users),
                  .hide_ids = arguments.has("hide-ids"),
                  .min_item_users = arguments.count("min-item-users").value_or(1)},
      .ids_path = arguments.text("save-ids")};
  read_private_flags(arguments, request);
  pipeline::check(request);
  return request;
}

Flag seed_flag() {
  return {"seed", "S", fmt::format("the seed of every random choice (default {})", default_seed)};
}

uint64_t seed_of(const Arguments& arguments) {
  return arguments.count("seed", 0).value_or(default_seed);
}

}  // namespace ratesynth::flags
