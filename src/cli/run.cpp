#include "cli/dataset_output.hpp"
#include "ratesynth/flags/flags.hpp"
#include "ratesynth/store/files.hpp"

namespace ratesynth::cli {
namespace {

/// Collective. A private fit never repeats itself, so a run that is resumed needs the saved model.
void keep_private_model(Collective& ranks, const store::DatasetTarget& target,
                        pipeline::FitRequest& fit) {
  if (target.folder.empty()) {
    if (fit.model_path || target.part.count == 1) return;
    throw UsageError("--part needs --save-model here, or each part would make its own private fit");
  }
  if (!fit.model_path) {
    fit.model_path = (absolute(target.folder) / "").lexically_normal().parent_path() += ".model.h5";
  }
  on_root(ranks, [&] {
    const auto state = store::find_own_state(target);
    fit.resumes = state && !state->has_manifest;
    require(!state || target.overwrite || store::file_exists(*fit.model_path),
            target.folder.string() + " holds a dataset, but its model is not at " +
                fit.model_path->string() + "; --overwrite fits again, and spends the budget anew");
  });
  fit.resumes = reduce(ranks, fit.resumes ? 1 : 0) > 0;
}

ExitStatus run_fit_and_generate(const Arguments& arguments, Job& job) {
  const pipeline::DatasetRequest request = output_request(arguments);
  pipeline::FitRequest fit = fit_request(arguments);
  pipeline::check(request, schema_of(fit.source.reading.timeline, false));
  fit.model_path = arguments.text("save-model");
  if (fit.private_fit) keep_private_model(job.ranks, request.target, fit);
  if (const auto& folder = request.target.folder; !folder.empty()) {
    on_root(job.ranks, [&] {
      if (fit.model_path) pipeline::check_apart(option("save_model"), *fit.model_path, folder);
      if (fit.ids_path) pipeline::check_apart(option("save_ids"), *fit.ids_path, folder);
      pipeline::DatasetRequest expected = request;
      // Any column will do to claim the name of the items' table.
      expected.target.plan.schema.item_columns.resize(fit.source.item_table ? 1 : 0);
      pipeline::check_folder(expected, fit.source.all_paths(), !arguments.has("dry-run"));
    });
  }
  fit.only_reuses = arguments.has("dry-run");
  if (arguments.has("dry-run") && !fit.private_fit) fit.model_path = fit.ids_path = std::nullopt;
  fit.check_reference = [&](const Reference& reference) {
    pipeline::check_limits(job.ranks, request, reference);
  };
  return make_dataset(pipeline::fit(job.ranks, fit, job.console), request, arguments, job);
}

}  // namespace

Command run_command() {
  FlagGroup fitting_flags = fit_flags();
  fitting_flags.flags.push_back(
      {"save-model", "MODEL.h5",
       "keep the model too (a private one always is, by default as DIR.model.h5)"});
  return {
      .name = "run",
      .usage = "RATINGS... --users N --out DIR [FLAGS]",
      .summary = "fit and generate in one go",
      .flags = {dataset_flags(), fitting_flags, input_flags()},
      .examples = {"mpirun -n 2 ratesynth run ratings.csv --threshold 3 --users 10M --out dataset",
                   "ratesynth run ratings.csv --users 1M --out dataset --save-model model.h5"},
      .run = run_fit_and_generate};
}

}  // namespace ratesynth::cli
