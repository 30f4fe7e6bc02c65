#include "ratesynth/pipeline/evaluate.hpp"

#include <fmt/format.h>

#include "pipeline/evaluated_folder.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/generate/generator.hpp"
#include "ratesynth/store/files.hpp"

namespace ratesynth::pipeline {
namespace {

evaluate::FittedModel fit_on_one_rank(const Interactions& rows, const model::Method& method,
                                      model::FitOptions options, uint64_t seed) {
  // Half of the users may be too few for what suits them all.
  if (options.clusters > rows.users()) options.clusters = static_cast<int32_t>(rows.users());
  if (options.min_cluster_size > rows.users()) options.min_cluster_size = rows.users();
  options.keep_ratings = !rows.values.empty();
  options.seed = seed;

  Vocabulary item_numbers;
  for (int32_t item = 0; item < rows.item_count; ++item)
    item_numbers.push_back(std::to_string(item));
  SingleRank alone;
  Log silent;
  const auto fitted = std::make_shared<const model::Model>(model::fit(
      alone, make_reference(alone, rows, std::move(item_numbers)), method, options, silent));
  return {fitted->cluster_sizes, [fitted, seed](Range users) {
            return generate::generate_rows(*fitted, {.seed = seed}, users);
          }};
}

evaluate::Recipe recipe_of(const model::Method* method, const model::FitOptions& options,
                           bool dispensable) {
  return {std::string(method->name), options.clusters,
          [=](const Interactions& rows, uint64_t seed) {
            return fit_on_one_rank(rows, *method, options, seed);
          },
          dispensable};
}

void check_within_sample(std::string_view name, int64_t value, const evaluate::Provenance& source) {
  const bool sampled = source.sampled_users < source.users;
  require(value <= source.sampled_users,
          fmt::format("{} is too large: the {} has only {}{}", option(name, std::to_string(value)),
                      sampled ? "sample" : "reference", counted(source.sampled_users, "user"),
                      sampled ? "; raise " + option("sample_users") : ""));
}

/// Collective. Sets the report's study and adds its notes.
void study_methods(Collective& ranks, const EvaluateRequest& request, const Interactions& real,
                   evaluate::Report& report, Log& log) {
  const evaluate::Provenance& source = report.provenance;
  model::FitOptions options = request.fit.options;
  std::vector<evaluate::Recipe> recipes;
  for (const int32_t clusters : request.clusters) {
    options.clusters = clusters;
    recipes.push_back(recipe_of(request.fit.method, options, false));
  }
  if (recipes.empty()) recipes.push_back(recipe_of(request.fit.method, options, false));
  check_within_sample("clusters", options.clusters.value_or(1), source);
  check_within_sample("min_cluster_size", options.min_cluster_size.value_or(1), source);
  for (const model::Method* other : methods::all()) {
    if (other != request.fit.method && !request.one_method)
      recipes.push_back(recipe_of(other, {}, true));
  }
  report.study = evaluate::study_recipes(ranks, real, recipes, report.options, log);

  if (source.sampled_users < source.users) {
    report.notes.push_back(fmt::format(
        "The models were fitted on the sample of {}, not on all {}. With the same K, a model of "
        "them all has larger clusters and other scores. To judge that model, generate from it and "
        "pass the folder as {}.",
        counted(source.sampled_users, "user"), with_commas(source.users), option("synthetic")));
  }
  if (const evaluate::Findings& last = report.study.synthetic.back(); !last.failure.empty()) {
    report.notes.push_back(
        fmt::format("The {} method is left out: {}.", last.method, last.failure));
  }
}

}  // namespace

evaluate::Report evaluate_reference(Collective& ranks, const EvaluateRequest& request, Log& log) {
  const double similarity = request.study.similarity_threshold;
  if (!(similarity >= 0 && similarity < 1)) {
    throw UsageError(option("similarity_threshold") + " must be at least 0 and below 1");
  }
  std::optional<EvaluatedFolder> folder;
  if (request.synthetic) agree(ranks, [&] { folder.emplace(*request.synthetic); });
  Reference reference = load_reference(ranks, request.fit.source, log);
  require(reference.total_users >= 2, "evaluate needs at least 2 users; the reference has 1");
  on_root(ranks, [&] { store::make_folder(request.folder); });

  log.phase("sample");
  const evaluate::Sample sample =
      evaluate::gather_sample(ranks, reference, request.sample_users, request.study.seed);
  reference.rows = {};
  const auto& files = request.fit.source.paths;
  evaluate::Report report;
  report.options = request.study;
  report.spell = request.spell;
  report.advised_method = methods::advised().name;
  for (const model::Method* method : methods::all()) {
    if (method->copies_lone_users) report.copying_methods.emplace(method->name);
  }
  report.provenance = {.reference_files = {files.begin(), files.end()},
                       .threshold = reference.threshold,
                       .users = reference.total_users,
                       .items = reference.item_ids.size(),
                       .interactions = reference.total_interactions,
                       .sampled_users = sample.rows.users(),
                       .sampled_interactions = sample.rows.size(),
                       .sampled_item_ids = sample.item_ids};
  if (folder) {
    folder->study(ranks, reference, sample, report, log);
  } else {
    study_methods(ranks, request, sample.rows, report, log);
  }
  for (std::string& note : report.notes) note = spell_options(note, request.spell);

  log.phase("report");
  on_root(ranks, [&] {
    store::replace_file(request.folder / "report.json", evaluate::report_json(report));
    store::replace_file(request.folder / "report.html", evaluate::report_html(report));
  });
  return report;
}

}  // namespace ratesynth::pipeline
