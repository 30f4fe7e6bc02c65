#pragma once

#include <set>

#include "ratesynth/core/options.hpp"
#include "ratesynth/core/vocabulary.hpp"
#include "ratesynth/evaluate/study.hpp"

namespace ratesynth::evaluate {

/// What was evaluated.
struct Provenance {
  std::vector<std::string> reference_files;
  std::optional<double> threshold;
  // Of the whole reference.
  int64_t users = 0;
  int64_t items = 0;
  int64_t interactions = 0;
  // Of the sample.
  int64_t sampled_users = 0;
  int64_t sampled_interactions = 0;
  Vocabulary sampled_item_ids;
  /// Empty when the synthetic users were made for the evaluation.
  std::string synthetic_folder = {};
  int64_t folder_users = 0;
};

/// A model of a tenth of the real users, grown to as many as all of them, beside those.
struct Growth {
  struct Catalogue {
    /// Those that some user has.
    double items = 0;
    /// Of the interactions, in the top 0.1%, 1% and 10% of them.
    std::array<double, 3> top_shares{};
    Curve popularity;
  };
  std::string method;
  Catalogue whole;
  Catalogue tenth;
  Catalogue grown;
};

/// The whole `command`, such as "fit", on the same reference and with these further `options`, as
/// the front end's user would give it.
using CommandSpeller =
    std::function<std::string(std::string_view command, std::string_view options)>;

struct Report {
  Provenance provenance;
  StudyOptions options;
  /// Its first synthetic datasets are of the method asked for, one for each K. One of each other
  /// method may follow.
  Study study;
  /// Not for an existing dataset, or very few users.
  std::optional<Growth> growth;
  /// Whatever qualifies the figures, in whole sentences.
  std::vector<std::string> notes;

  // For advice.
  OptionSpeller spell = as_flag;
  /// Without it, no command is given.
  CommandSpeller spell_command;
  /// Those that give back the user of a one-user cluster, and one that does not.
  std::set<std::string> copying_methods;
  std::string advised_method;
  /// Those that store links between items.
  std::set<std::string> linking_methods;

  /// By rising K. A single one is not a sweep.
  std::span<const Findings> candidates() const;
  /// The candidate with the lowest `sweep_cost`.
  const Findings& generated() const;
  /// Those that were run and did not fail.
  std::vector<const Findings*> other_methods() const;
};

/// The recommendation, the tables, then the verdicts.
std::string report_text(const Report& report);
std::string report_json(const Report& report);
/// One page that needs no other file and no script.
std::string report_html(const Report& report);

enum class Grade { good, fair, poor, unknown };

std::string_view key_of(Grade grade);

struct Judgement {
  /// "recommenders", "tastes", "privacy" and "tuning"; then "ratings", "order" and "times", where
  /// the real users have them.
  std::string topic;
  Grade grade = Grade::unknown;
  /// A few words, and the figures behind them in whole sentences.
  std::string summary;
  std::string detail;
};

struct Verdict {
  std::string headline;
  std::vector<Judgement> judgements;
};

/// On one of the report's synthetic datasets. docs/evaluation.md lists the limits.
Verdict verdict_on(const Findings& dataset, const Report& report);

/// Which K to use, and why. Empty without a sweep.
std::string sweep_advice(const Report& report);

/// What to run next.
struct Recommendation {
  /// Null for an existing dataset, where no methods were compared.
  const Findings* dataset = nullptr;
  std::string command;
  std::string reason;
};

/// Of the methods that copy nobody, or else of all, the one with the lowest realism gap plus twice
/// the share of users copied.
Recommendation recommendation_of(const Report& report);

}  // namespace ratesynth::evaluate
