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

struct Report {
  Provenance provenance;
  StudyOptions options;
  /// Its first synthetic datasets are of the method asked for, one for each K. One of another
  /// method may follow.
  Study study;
  /// Whatever qualifies the figures, in whole sentences.
  std::vector<std::string> notes;

  // For advice.
  OptionSpeller spell = as_flag;
  /// Those that give back the user of a one-user cluster, and one that does not.
  std::set<std::string> copying_methods;
  std::string advised_method;

  /// By rising K. A single one is not a sweep.
  std::span<const Findings> candidates() const;
  /// The candidate with the lowest `sweep_cost`.
  const Findings& generated() const;
  /// Null unless it was run and did not fail.
  const Findings* other_method() const;
};

/// The tables, then the verdict.
std::string report_text(const Report& report);
std::string report_json(const Report& report);
/// One page that needs no other file and no script.
std::string report_html(const Report& report);

enum class Grade { good, fair, poor, unknown };

std::string_view key_of(Grade grade);

struct Judgement {
  /// "recommenders", "tastes", "privacy" or "ratings"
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

}  // namespace ratesynth::evaluate
