#include "cli/dataset_output.hpp"
#include "ratesynth/flags/flags.hpp"

namespace ratesynth::cli {
namespace {

ExitStatus run_fit_and_generate(const Arguments& arguments, Job& job) {
  const pipeline::DatasetRequest request = output_request(arguments);
  pipeline::FitRequest fit = fit_request(arguments);
  pipeline::check(request, schema_of(fit.source.reading.timeline, false));
  fit.model_path = arguments.text("save-model");
  if (const auto& folder = request.target.folder; !folder.empty()) {
    on_root(job.ranks, [&] {
      if (fit.model_path) pipeline::check_apart(option("save_model"), *fit.model_path, folder);
      if (fit.ids_path) pipeline::check_apart(option("save_ids"), *fit.ids_path, folder);
      pipeline::check_folder(request, fit.source.paths, !arguments.has("dry-run"));
    });
  }
  if (arguments.has("dry-run")) fit.model_path = fit.ids_path = std::nullopt;
  fit.check_reference = [&](const Reference& reference) {
    pipeline::check_limits(job.ranks, request, reference);
  };
  return make_dataset(pipeline::fit(job.ranks, fit, job.console), request, arguments, job);
}

}  // namespace

Command run_command() {
  FlagGroup fitting_flags = fit_flags();
  fitting_flags.flags.push_back({"save-model", "MODEL.h5", "keep the model too"});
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
