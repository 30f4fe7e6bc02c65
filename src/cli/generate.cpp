#include "cli/dataset_output.hpp"
#include "ratesynth/flags/flags.hpp"
#include "ratesynth/pipeline/load_model.hpp"

namespace ratesynth::cli {
namespace {

ExitStatus run_generate(const Arguments& arguments, Job& job) {
  const std::string& model_path = arguments.operand("MODEL.h5");
  const pipeline::DatasetRequest request = output_request(arguments);
  if (const auto& folder = request.target.folder; !folder.empty()) {
    on_root(job.ranks, [&] { pipeline::check_apart("the model", model_path, folder); });
  }
  return make_dataset(pipeline::load_model(job.ranks, model_path, job.console), request, arguments,
                      job);
}

}  // namespace

Command generate_command() {
  return {
      .name = "generate",
      .usage = "MODEL.h5 --users N --out DIR [FLAGS]",
      .summary = "write synthetic users from a model, or resume doing so",
      .flags = {dataset_flags()},
      .examples = {"ratesynth generate model.h5 --users 2B --out dataset --dry-run",
                   "mpirun -n 64 ratesynth generate model.h5 --users 2B --out dataset",
                   "ratesynth generate model.h5 --users 250M --out dataset --part 3/16",
                   "ratesynth generate model.h5 --users 1B --out - | head",
                   "ratesynth generate events.h5 --users 1M --out - --sort time --pace 3600",
                   "ratesynth generate model.h5 --users 1M --out csv --format csv --leave-one-out"},
      .run = run_generate};
}

}  // namespace ratesynth::cli
