#include "pipeline/evaluated_methods.hpp"

#include <fmt/format.h>

#include "ratesynth/core/text.hpp"
#include "ratesynth/evaluate/splits.hpp"
#include "ratesynth/generate/generator.hpp"
#include "ratesynth/generate/growth.hpp"
#include "ratesynth/recommend/item_counts.hpp"

namespace ratesynth::pipeline {
namespace {

/// Collective. Every rank passes all the `users`.
model::Model fit_users(Collective& ranks, const evaluate::Users& users, const model::Method& method,
                       model::FitOptions options, Log& log) {
  // Half of the users may be too few for what suits them all.
  if (options.clusters > users.count()) options.clusters = static_cast<int32_t>(users.count());
  if (options.min_cluster_size > users.count()) options.min_cluster_size = users.count();
  options.keep_ratings = !users.rows.values.empty();

  Vocabulary item_numbers;
  for (int32_t item = 0; item < users.rows.item_count; ++item) {
    item_numbers.push_back(std::to_string(item));
  }
  evaluate::Users mine;
  mine.add(users, even_share(users.count(), ranks.size(), ranks.rank()));
  Reference reference = make_reference(ranks, std::move(mine.rows), std::move(item_numbers));
  reference.events = std::move(mine.events);
  reference.schema = schema_of(users.timeline(), reference.schema.has(rating_column));
  return model::fit(ranks, reference, method, options, log);
}

evaluate::FittedModel fit_on_one_rank(const evaluate::Users& real, const model::Method& method,
                                      model::FitOptions options, uint64_t seed) {
  SingleRank alone;
  Log silent;
  options.seed = seed;
  const auto fitted =
      std::make_shared<const model::Model>(fit_users(alone, real, method, options, silent));
  return {fitted->cluster_sizes, [fitted, seed](Range users) {
            UserBlock block;
            generate::Generator(*fitted, {.seed = seed}).generate(users, block);
            return evaluate::Users{std::move(block.rows), std::move(block.events)};
          }};
}

evaluate::Recipe recipe_of(const model::Method* method, model::FitOptions options,
                           bool dispensable) {
  if (!method->stores_links) options.min_support.reset();
  std::string words = option("method", method->name);
  const auto mention = [&](std::string_view name, std::optional<int64_t> value) {
    if (value) words += fmt::format(" {}", option(name, std::to_string(*value)));
  };
  mention("clusters", options.clusters);
  mention("min_cluster_size", options.min_cluster_size);
  mention("min_support", options.min_support);
  return {std::string(method->name), options.clusters,
          [=](const evaluate::Users& real, uint64_t seed) {
            return fit_on_one_rank(real, *method, options, seed);
          },
          dispensable, words};
}

void check_within_sample(std::string_view name, int64_t value, const evaluate::Provenance& source) {
  const bool sampled = source.sampled_users < source.users;
  require(value <= source.sampled_users,
          fmt::format("{} is too large: the {} has only {}{}", option(name, std::to_string(value)),
                      sampled ? "sample" : "reference", counted(source.sampled_users, "user"),
                      sampled ? "; raise " + option("sample_users") : ""));
}

/// Collective. The method of the table that the request comes to.
const model::Method* judged_method(Collective& ranks, const EvaluateRequest& request,
                                   const evaluate::Users& real, evaluate::Report& report,
                                   Log& log) {
  const auto all = methods::all();
  const model::Method* asked = request.fit.method;
  if (real.timeline().order && !asked->learns_order) {
    const auto able = std::ranges::find_if(all, &model::Method::learns_order);
    require(able != all.end(), "no method learns order");
    if (request.default_method) return *able;
    throw UsageError(fmt::format("{} learns no order, times or repeats: use {}",
                                 option("method", asked->name), option("method", (*able)->name)));
  }
  if (std::ranges::find(all, asked) != all.end()) return asked;
  const model::Method* chosen = fit_users(ranks, real, *asked, request.fit.options, log).method;
  report.notes.push_back(fmt::format("{} chose {}.", option("method", asked->name), chosen->name));
  return chosen;
}

evaluate::Growth::Catalogue catalogue_of(const Interactions& rows) {
  std::vector<double> counts;
  std::vector<generate::LikeItems> items;
  for (const int32_t count : recommend::popularity_of(rows)) {
    if (count > 0) items.push_back({counts.emplace_back(count), 1});
  }
  const generate::ItemUse use = generate::use_of(std::move(items));
  return {use.items, use.top_shares, evaluate::rank_curve(std::move(counts))};
}

/// Collective.
void test_growth(Collective& ranks, const evaluate::Users& real, const model::Method& method,
                 const model::FitOptions& options, evaluate::Report& report, Log& log) {
  constexpr int64_t least_users = 100;
  if (real.count() < least_users) return;
  log.phase("growth");
  std::vector<int64_t> chosen =
      evaluate::random_users(real.count(), real.count() / 10, options.seed);
  std::ranges::sort(chosen);
  evaluate::Users tenth{evaluate::without_unused_items(evaluate::chosen_users(real, chosen)).rows};
  tenth.rows.values.clear();
  Log silent;
  const model::Model model = fit_users(ranks, tenth, method, options, silent);
  const auto items = static_cast<int32_t>(generate::implied_items(model, real.count()));
  report.growth = {std::string(method.name), catalogue_of(real.rows), catalogue_of(tenth.rows),
                   catalogue_of(generate::generate_rows(
                       model, {.seed = options.seed, .items = items}, {0, real.count()}))};
  if (const std::string sign = generate::sign_of_filtering(model); !sign.empty()) {
    report.notes.push_back(fmt::format(
        "The reference looks filtered: in the tenth that tests growth, {}. Rare items that were "
        "taken out are missing from the real figures, and mislead {}.",
        sign, option("items", "auto")));
  }
}

void note_sample(evaluate::Report& report) {
  const evaluate::Provenance& source = report.provenance;
  if (source.sampled_users == source.users) return;
  report.notes.push_back(fmt::format(
      "The models were fitted on the sample of {}, not on all {}. With the same K, a model of "
      "them all has larger clusters and other scores. To judge that model, generate from it and "
      "pass the folder as {}.",
      counted(source.sampled_users, "user"), with_commas(source.users), option("synthetic")));
}

}  // namespace

void study_methods(Collective& ranks, const EvaluateRequest& request, const evaluate::Users& real,
                   evaluate::Report& report, Log& log) {
  model::FitOptions options = request.fit.options;
  if (!request.clusters.empty()) options.clusters = *request.clusters.rbegin();
  check_within_sample("clusters", options.clusters.value_or(1), report.provenance);
  check_within_sample("min_cluster_size", options.min_cluster_size.value_or(1), report.provenance);
  note_sample(report);

  const model::Method* judged = judged_method(ranks, request, real, report, log);
  if (request.one_method && judged == request.fit.method) model::check_options(*judged, options);
  std::vector<evaluate::Recipe> recipes;
  for (const int32_t clusters : request.clusters) {
    options.clusters = clusters;
    recipes.push_back(recipe_of(judged, options, false));
  }
  if (recipes.empty()) recipes.push_back(recipe_of(judged, options, false));

  const auto leave_out = [&](std::string_view method, std::string_view why) {
    report.notes.push_back(fmt::format("The {} method is left out: {}.", method, why));
  };
  options.clusters.reset();
  options.min_cluster_size.reset();
  for (const model::Method* other : methods::all()) {
    if (other == judged || request.one_method) continue;
    if (real.timeline().order && !other->learns_order) {
      leave_out(other->name, "it learns no order");
    } else {
      recipes.push_back(recipe_of(other, options, true));
    }
  }
  report.study = evaluate::study_recipes(ranks, real, recipes, report.options, log);
  for (const evaluate::Findings& findings : report.study.synthetic) {
    if (!findings.failure.empty()) leave_out(findings.method, findings.failure);
  }
  if (!judged->stores_links) options.min_support.reset();
  test_growth(ranks, real, *judged, options, report, log);
}

}  // namespace ratesynth::pipeline
