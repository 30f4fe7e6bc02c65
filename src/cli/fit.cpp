#include <fmt/format.h>

#include "cli/command.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/flags/flags.hpp"

namespace ratesynth::cli {
namespace {

ExitStatus run_fit(const Arguments& arguments, Job& job) {
  const std::string path = arguments.required_text("out");
  pipeline::FitRequest request = fit_request(arguments);
  request.model_path = path;
  const model::Model model = pipeline::fit(job.ranks, request, job.console);
  job.console.result(fmt::format("{}: {} model of {}, {} and {} in {}", path, model.method->name,
                                 counted(model.users, "user"), counted(model.items(), "item"),
                                 counted(model.interactions, "interaction"),
                                 counted(model.clusters(), "cluster")));
  return exit_done;
}

}  // namespace

Command fit_command() {
  return {.name = "fit",
          .usage = "RATINGS... --out MODEL.h5 [FLAGS]",
          .summary = "learn a model from real ratings",
          .flags = {{"Output",
                     {{"out", "MODEL.h5", "where to save the model"},
                      {"overwrite", "", "replace a different model or file of ids"},
                      seed_flag()}},
                    fit_flags(),
                    input_flags()},
          .examples = {"ratesynth fit ratings.csv --threshold 3 --out model.h5",
                       "ratesynth fit ratings.csv --keep-ratings --out stars.h5",
                       "mpirun -n 16 ratesynth fit train.txt --layout adjacency --out model.h5"},
          .run = run_fit};
}

}  // namespace ratesynth::cli
