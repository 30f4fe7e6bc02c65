#include "ratesynth/pipeline/verify.hpp"

#include <fmt/ranges.h>
#include <malloc.h>

#include "cli/dataset_output.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/flags/flags.hpp"

namespace ratesynth::cli {
namespace {

std::string repair_advice(const std::string& folder, const pipeline::Verification& found) {
  if (!pipeline::is_repairable(found.manifest.plan)) {
    return fmt::format(
        "It was made with generator revision {}, and this ratesynth draws other users, so nothing "
        "was removed. Repair it with the release that made it, or make it anew with --overwrite",
        found.manifest.plan.generator_revision);
  }
  const std::string removal = fmt::format(
      "delete the altered ones, or have it done with\n  ratesynth verify {} --remove-damaged\nand "
      "then ",
      shell_quoted(folder));
  return fmt::format(
      "To make just those files again, {}repeat the command that made the dataset, or run this "
      "with its model:\n  ratesynth generate MODEL.h5 --out {} {}",
      found.has_altered ? removal : "", shell_quoted(folder), options_text(found.manifest.plan));
}

ExitStatus run_verify(const Arguments& arguments, Job& job) {
  const std::string& folder = arguments.operand("DIR");
  // Or each shard's buffers go back to the system, and the next shard faults them in again.
  for (const int threshold : {M_TRIM_THRESHOLD, M_MMAP_THRESHOLD}) mallopt(threshold, 1 << 24);
  const pipeline::Verification found = pipeline::verify(
      job.ranks, {folder, part_of(arguments), arguments.has("remove-damaged")}, job.console);
  on_root(job.ranks, [&] {
    require(found.faults.empty(),
            fmt::format("{} failed verification:\n  {}\n{}", folder,
                        fmt::join(found.faults, "\n  "), repair_advice(folder, found)));
  });
  job.console.result(fmt::format("{}: verified {}", folder, totals_text(found.manifest)));
  return exit_done;
}

}  // namespace

Command verify_command() {
  return {
      .name = "verify",
      .usage = "DIR [FLAGS]",
      .summary = "check a dataset's structure and checksums",
      .flags = {{"Checks",
                 {{"part", "I/N", "check only this part, which may be of an unfinished dataset"},
                  {"remove-damaged", "",
                   "delete the files that fail, so that generate makes just those again"}}}},
      .examples = {"ratesynth verify dataset", "mpirun -n 16 ratesynth verify dataset"},
      .run = run_verify};
}

}  // namespace ratesynth::cli
