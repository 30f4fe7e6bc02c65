#include "pipeline/evaluated.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/generate/growth.hpp"
#include "ratesynth/recommend/item_counts.hpp"

namespace ratesynth::pipeline {
namespace {

/// Collective. Every fit of an evaluation: what `fit` makes of a log of just these `users` of the
/// sample, whom every rank passes.
Fitted fit_users(Collective& ranks, const evaluate::Users& users, const evaluate::Sample& sample,
                 FitRequest request) {
  // Some of the users may be too few for what suits them all.
  model::FitOptions& options = request.options;
  if (options.clusters > users.count()) options.clusters = static_cast<int32_t>(users.count());
  if (options.min_cluster_size > users.count()) options.min_cluster_size = users.count();
  // An attacker may work hidden ids out from the items' popularity, so they get no credit here.
  request.privacy.hide_ids = false;

  const std::vector<int32_t> items = recommend::items_in(users.rows);
  Vocabulary ids;
  for (const int32_t item : items) ids.push_back(sample.item_ids[item]);
  evaluate::Users mine;
  mine.add(evaluate::without_unused_items(users),
           even_share(users.count(), ranks.size(), ranks.rank()));
  Reference reference = make_reference(ranks, std::move(mine.rows), std::move(ids));
  reference.events = std::move(mine.events);
  reference.schema = users.schema();
  reference.user_attributes = std::move(mine.attributes);
  evaluate::add_values(reference.item_attributes, users.legend->item_attributes, items);
  Log silent;
  return fit_reference(ranks, std::move(reference), request, silent);
}

evaluate::FittedModel fit_on_one_rank(const evaluate::Users& real, const evaluate::Sample& sample,
                                      FitRequest request, uint64_t seed) {
  SingleRank alone;
  request.options.seed = seed;
  const auto fitted = std::make_shared<const Fitted>(fit_users(alone, real, sample, request));
  const model::Model& model = fitted->model;
  std::vector<bool> listed(sample.item_ids.size());
  for (const int32_t item : evaluate::match_ids(model.item_ids, sample.item_ids)) {
    if (item < sample.item_ids.size()) listed[item] = true;
  }
  const std::vector<int32_t> numbers = evaluate::match_ids(fitted->real_ids, sample.item_ids);
  const int32_t item_count = std::max(std::ranges::max(numbers) + 1, real.rows.item_count);
  const auto generator =
      std::make_shared<generate::Generator>(model, generate::GeneratorOptions{.seed = seed});
  const auto legend = evaluate::legend_of(model.schema(), generator->item_table(), numbers, 1);
  const auto make_users = [fitted, generator, numbers, item_count, legend](Range users) {
    UserBlock block;
    generator->generate(users, block);
    return evaluate::Generated{
        evaluate::renumbered({block.rows, block.events, block.attributes, legend}, item_count,
                             [&](int32_t item) { return numbers[item]; }),
        {block.clusters.begin(), block.clusters.end()}};
  };
  return {make_users, listed, evaluate::values_of(model.cluster_sizes),
          model.method->copies_lone_users};
}

evaluate::Recipe recipe_of(FitRequest request, const evaluate::Sample& sample, bool dispensable) {
  if (!request.method->stores_links && !sample.users.schema().order)
    request.options.min_support.reset();
  std::string words = option("method", request.method->name);
  const auto mention = [&](std::string_view name, std::optional<int64_t> value) {
    if (value) words += fmt::format(" {}", option(name, std::to_string(*value)));
  };
  mention("clusters", request.options.clusters);
  mention("min_cluster_size", request.options.min_cluster_size);
  mention("min_support", request.options.min_support);
  return {{std::string(request.method->name), request.options.clusters, words},
          [request, &sample](const evaluate::Users& real, uint64_t seed) {
            return fit_on_one_rank(real, sample, request, seed);
          },
          dispensable};
}

void check_sample_suffices(const EvaluateRequest& request, const evaluate::Provenance& source) {
  const bool sampled = source.sampled_users < source.users;
  const auto check_users = [&](std::string_view name, int64_t value, int64_t needed) {
    require(needed <= source.sampled_users,
            fmt::format("evaluate needs {} for {}, and the {} has only {}{}",
                        counted(needed, "user"), option(name, std::to_string(value)),
                        sampled ? "sample" : "reference", counted(source.sampled_users, "user"),
                        sampled ? "; raise " + option("sample_users") : ""));
  };
  for (const int32_t clusters : request.clusters) check_users("clusters", clusters, clusters);
  if (const auto size = request.fit.options.min_cluster_size)
    check_users("min_cluster_size", *size, *size);
  // Half of the users must be enough to protect.
  const int64_t min_users = request.fit.privacy.min_users;
  check_users("min_users", min_users, 2 * privacy::least_users_to_protect(min_users));
}

/// Collective.
void test_growth(Collective& ranks, const evaluate::Sample& sample, FitRequest request,
                 evaluate::Report& report) {
  const evaluate::Users& real = sample.users;
  const uint64_t seed = request.options.seed;
  const auto chosen = evaluate::random_users(real.count(), real.count() / 10, seed);
  evaluate::Users tenth{evaluate::chosen_users(real, chosen).rows};
  tenth.rows.values.clear();
  request.options.keep_ratings = false;
  const model::Model model = fit_users(ranks, tenth, sample, request).model;
  const auto items = static_cast<int32_t>(generate::implied_items(model, real.count()));
  const auto measured = [&](const evaluate::Users& users) {
    return evaluate::measure(std::array{evaluate::growth_topic()}, {users, real, users});
  };
  const evaluate::Users grown{
      generate::generate_rows(model, {.seed = seed, .items = items}, {0, real.count()})};
  report.growth = {measured(real), measured(tenth), measured(grown)};
  if (const std::string sign = generate::sign_of_filtering(model); !sign.empty()) {
    report.note(
        "The reference looks filtered: in the tenth that tests growth, {}. Rare items that were "
        "taken out are missing from the real figures, and mislead {}.",
        sign, option("items", "auto"));
  }
}

}  // namespace

void study_methods(Collective& ranks, const EvaluateRequest& request,
                   const evaluate::Sample& sample, evaluate::Report& report, Log& log) {
  const evaluate::Provenance& source = report.provenance;
  FitRequest judged = request.fit;
  check_sample_suffices(request, source);
  if (source.sampled_users < source.users) {
    report.note(
        "The models were fitted on the sample of {}, not on all {}. With the same K, a model of "
        "them all has larger clusters and other scores. To judge that model, generate from it and "
        "pass the folder as {}.",
        counted(source.sampled_users, "user"), with_commas(source.users), option("synthetic"));
  }
  if (request.one_method) check(request.fit);
  if (judged.method == nullptr) {
    judged.method = fit_users(ranks, sample.users, sample, judged).model.method;
    report.note("{} chose {}.", option("method", automatic_method), judged.method->name);
  }

  std::vector<evaluate::Recipe> recipes;
  for (const int32_t clusters : request.clusters) {
    judged.options.clusters = clusters;
    recipes.push_back(recipe_of(judged, sample, false));
  }
  if (recipes.empty()) recipes.push_back(recipe_of(judged, sample, false));
  judged.options.clusters.reset();
  judged.options.min_cluster_size.reset();
  for (FitRequest other = judged; const model::Method* method : methods::all()) {
    other.method = method;
    if (method != judged.method && !request.one_method)
      recipes.push_back(recipe_of(other, sample, true));
  }
  report.study = evaluate::study_recipes(ranks, sample, recipes, report.options, log);
  std::erase_if(report.study.synthetic, [&](const evaluate::Findings& findings) {
    if (!findings.failure.empty())
      report.note("The {} method is left out: {}.", findings.method, findings.failure);
    return !findings.failure.empty();
  });

  const int64_t least_tenth = privacy::least_users_to_protect(judged.privacy.min_users);
  if (sample.users.count() / 10 < std::max<int64_t>(10, least_tenth)) return;
  log.phase("growth");
  try {
    test_growth(ranks, sample, judged, report);
  } catch (const Error& refusal) {
    report.note("Growth is not tested, as a tenth of the users gave no model: {}.", refusal.what());
  }
}

}  // namespace ratesynth::pipeline
