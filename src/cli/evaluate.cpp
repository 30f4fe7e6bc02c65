#include "ratesynth/pipeline/evaluate.hpp"

#include <fmt/format.h>

#include "cli/command.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/flags/flags.hpp"

namespace ratesynth::cli {
namespace {

/// Those that differ from one judged model to the next.
const std::set<std::string> model_flags{"method", "clusters", "min-cluster-size", "min-support"};

std::set<int32_t> cluster_counts(const std::string& list) {
  std::set<int32_t> counts;
  for (size_t begin = 0, end = 0; begin <= list.size(); begin = end + 1) {
    end = std::min(list.find(',', begin), list.size());
    std::string word = list.substr(begin, end - begin);
    word.erase(word.find_last_not_of(' ') + 1).erase(0, word.find_first_not_of(' '));
    // To many, 1,000 is one number.
    if (begin > 0 && word.starts_with('0')) {
      throw UsageError(fmt::format(
          "--clusters {}: commas separate values of K here, so write each without them", list));
    }
    counts.insert(static_cast<int32_t>(parse_count("clusters", word, 1, int32_limit)));
  }
  return counts;
}

/// The reference, and the flags that were given for reading it and for every method alike.
std::string reference_words(const Arguments& arguments) {
  std::string words;
  for (const std::string& operand : arguments.operands)
    words += fmt::format(" {}", shell_quoted(operand));
  for (const std::vector<Flag>& flags : {input_flags().flags, fit_flags().flags, {seed_flag()}}) {
    for (const Flag& flag : flags) {
      if (!arguments.has(flag.name) || model_flags.contains(flag.name)) continue;
      words += fmt::format(" --{}", flag.name);
      if (!flag.value_name.empty())
        words += fmt::format(" {}", shell_quoted(*arguments.text(flag.name)));
    }
  }
  return words;
}

ExitStatus run_evaluate(const Arguments& arguments, Job& job) {
  Arguments others = arguments;
  if (!arguments.has("epsilon")) {
    others.values.erase("clusters");
    // It goes to whichever of the judged methods take it.
    others.values.erase("min-support");
  }
  pipeline::EvaluateRequest request{fit_request(others), arguments.required_text("out")};
  if (const auto list = arguments.text("clusters")) request.clusters = cluster_counts(*list);
  request.fit.options.min_support = arguments.count("min-support");
  request.one_method = arguments.has("one-method") || request.fit.private_fit;
  request.synthetic = arguments.text("synthetic");
  request.sample_users = arguments.count("sample-users", 2, int32_limit);
  request.spell_command = [words = reference_words(arguments)](std::string_view command,
                                                               std::string_view options) {
    return fmt::format("ratesynth {}{} {}", command, words, spell_options(options, as_flag));
  };
  request.study = {.repeats = static_cast<int32_t>(
                       arguments.count("repeats", 1, 1000).value_or(request.study.repeats)),
                   .audit_users = arguments.count("audit-users"),
                   .similarity_threshold = arguments.number("similarity-threshold").value_or(0),
                   .seed = seed_of(arguments)};
  for (const std::string& flag : model_flags) {
    if (request.synthetic && arguments.has(flag)) {
      job.console.warn(fmt::format("--{} has no effect with --synthetic", flag));
    }
  }
  const evaluate::Report report = pipeline::evaluate_reference(job.ranks, request, job.console);
  job.console.result(report_text(report) + "Report: " + (request.folder / "report.html").string());
  return exit_done;
}

FlagGroup evaluation_flags() {
  return {"Evaluation",
          {{"out", "DIR", "the folder for report.html and report.json"},
           {"synthetic", "DIR", "judge this existing dataset, and fit nothing"},
           {"repeats", "R", "runs to average, each with its own fit and split (default 3)"},
           {"one-method", "", "run only --method, without the others beside it"},
           {"sample-users", "N",
            "judge a larger reference on N random users (default: 10K, or up to 100K where the "
            "catalogue is sparse)"},
           {"audit-users", "N",
            "synthetic users to search for copies of real ones (default 20 for each real user, "
            "or 1M with --synthetic); fewer also weaken the attacks"},
           {"similarity-threshold", "T",
            "with --keep-ratings, the similarity that a neighbour must exceed (default 0)"},
           seed_flag()}};
}

FlagGroup swept_fit_flags() {
  FlagGroup group = fit_flags();
  std::erase_if(group.flags, [](const Flag& flag) { return flag.name == "save-ids"; });
  for (Flag& flag : group.flags) {
    if (flag.name == "clusters") {
      flag = {"clusters", "K,K,...",
              "one K, or several to compare and choose from (default: as fit)"};
    } else if (flag.name == "keep-ratings") {
      flag.help = "also generate rating values, and judge them with rating predictors";
    }
  }
  return group;
}

}  // namespace

Command evaluate_command() {
  return {"evaluate",
          "RATINGS... --out DIR [FLAGS]",
          "show whether synthetic data can stand in for the real, and whom it exposes",
          {evaluation_flags(), swept_fit_flags(), input_flags()},
          {"ratesynth evaluate ratings.csv --threshold 3 --out report",
           "ratesynth evaluate ratings.csv --threshold 3 --clusters 5,10,50,100,200 --out report",
           "ratesynth evaluate ratings.csv --threshold 3 --synthetic dataset --out report",
           "ratesynth evaluate ratings.csv --keep-ratings --out report"},
          run_evaluate};
}

}  // namespace ratesynth::cli
