#include <atomic>
#include <csignal>

#include "cli/dataset_output.hpp"
#include "ratesynth/flags/flags.hpp"
#include "ratesynth/pipeline/generate.hpp"
#include "ratesynth/store/shard_writer.hpp"

namespace ratesynth::cli {
namespace {

std::atomic<bool> reader_has_left = false;

}  // namespace

pipeline::DatasetRequest output_request(Arguments arguments) {
  if (arguments.text("out") != store::standard_output) {
    pipeline::DatasetRequest request = dataset_request(arguments);
    request.target.folder = arguments.required_text("out");
    return request;
  }
  if (arguments.has("dry-run")) throw UsageError("--dry-run does not go with --out -");
  arguments.values.erase("out");
  arguments.values.emplace(
      "format", (*std::ranges::find_if(store::formats(), &store::Format::is_text))->name);
  pipeline::DatasetRequest request = dataset_request(arguments);
  pipeline::check_streamable(request);
  return request;
}

void stream_users(const model::Model& model, const store::DatasetTarget& target,
                  std::optional<double> pace, Job& job) {
  if (job.ranks.size() > 1) {
    job.console.warn("only rank 0 writes to a pipe; for more speed, give each --part its own");
  }
  on_root(job.ranks, [&] {
    std::signal(SIGPIPE, [](int) { reader_has_left = true; });
    try {
      pipeline::stream_dataset(model, target, pace, job.console);
    } catch (const Error&) {
      if (!reader_has_left) throw;
      job.console.be_quiet();
    }
  });
}

}  // namespace ratesynth::cli
