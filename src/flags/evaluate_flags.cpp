#include <fmt/format.h>

#include "ratesynth/flags/flags.hpp"

namespace ratesynth::flags {
namespace {

std::set<int32_t> cluster_counts(const std::string& list) {
  std::set<int32_t> counts;
  for (size_t begin = 0, end = 0; begin <= list.size(); begin = end + 1) {
    end = std::min(list.find(',', begin), list.size());
    std::string word = list.substr(begin, end - begin);
    word.erase(word.find_last_not_of(' ') + 1).erase(0, word.find_first_not_of(' '));
    // To many, 1,000 is one number.
    if (begin > 0 && word.starts_with('0')) {
      throw UsageError(
          fmt::format("{}: commas separate values of K here, so write each without them",
                      option("clusters", list)));
    }
    counts.insert(static_cast<int32_t>(parse_count("clusters", word, 1, int32_limit)));
  }
  return counts;
}

FlagGroup evaluation_flags() {
  return {"Evaluation",
          {{"out", "DIR", "the folder for report.html and report.json"},
           {"synthetic", "DIR", "judge this existing dataset, and fit nothing"},
           {"repeats", "R", "runs to average, each with its own fit and split (default 3)"},
           {"one-method", "", "run only " + option("method") + ", without the others beside it"},
           {"sample-users", "N",
            "judge a larger reference on N random users (default: 10K, or up to 100K where the "
            "catalogue is sparse)"},
           {"audit-users", "N",
            "synthetic users to search for copies of real ones (default 20 for each real user, or "
            "1M with " +
                option("synthetic") + "); fewer also weaken the attacks"},
           {"similarity-threshold", "T",
            "with " + option("keep_ratings") +
                ", the similarity that a neighbour must exceed (default 0)"},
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

std::vector<FlagGroup> evaluate_flags() {
  return {evaluation_flags(), swept_fit_flags(), input_flags()};
}

pipeline::EvaluateRequest evaluate_request(const Arguments& arguments, Log& log) {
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
  request.study = {.repeats = static_cast<int32_t>(
                       arguments.count("repeats", 1, 1000).value_or(request.study.repeats)),
                   .audit_users = arguments.count("audit-users"),
                   .similarity_threshold = arguments.number("similarity-threshold").value_or(0),
                   .seed = seed_of(arguments)};
  for (const std::string& flag : judged_model_flags) {
    if (request.synthetic && arguments.has(flag)) {
      log.warn(fmt::format("{} has no effect with {}", option(flag), option("synthetic")));
    }
  }
  return request;
}

}  // namespace ratesynth::flags
