#include "ratesynth/pipeline/evaluate.hpp"

#include <fmt/format.h>

#include "cli/command.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/flags/flags.hpp"

namespace ratesynth::cli {
namespace {

/// The reference, and the flags that were given for reading it and for every method alike.
std::string reference_words(const Arguments& arguments) {
  std::string words;
  for (const std::string& operand : arguments.operands)
    words += fmt::format(" {}", shell_quoted(operand));
  for (const std::vector<Flag>& flags : {input_flags().flags, fit_flags().flags, {seed_flag()}}) {
    for (const Flag& flag : flags) {
      if (!arguments.has(flag.name) || judged_model_flags.contains(flag.name)) continue;
      words += fmt::format(" --{}", flag.name);
      if (!flag.value_name.empty())
        words += fmt::format(" {}", shell_quoted(*arguments.text(flag.name)));
    }
  }
  return words;
}

ExitStatus run_evaluate(const Arguments& arguments, Job& job) {
  pipeline::EvaluateRequest request = evaluate_request(arguments, job.console);
  request.spell_command = [words = reference_words(arguments)](std::string_view command,
                                                               std::string_view options) {
    return fmt::format("ratesynth {}{} {}", command, words, spell_options(options, as_flag));
  };
  const evaluate::Report report = pipeline::evaluate_reference(job.ranks, request, job.console);
  job.console.result(report_text(report) + "Report: " + (request.folder / "report.html").string());
  return exit_done;
}

}  // namespace

Command evaluate_command() {
  return {"evaluate",
          "RATINGS... --out DIR [FLAGS]",
          "show whether synthetic data can stand in for the real, and whom it exposes",
          evaluate_flags(),
          {"ratesynth evaluate ratings.csv --threshold 3 --out report",
           "ratesynth evaluate ratings.csv --threshold 3 --clusters 5,10,50,100,200 --out report",
           "ratesynth evaluate ratings.csv --threshold 3 --synthetic dataset --out report",
           "ratesynth evaluate ratings.csv --keep-ratings --out report"},
          run_evaluate};
}

}  // namespace ratesynth::cli
