#pragma once

#include <fmt/format.h>

#include "ratesynth/core/options.hpp"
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
  /// Empty when the synthetic users were made for the evaluation.
  std::string synthetic_folder = {};
  int64_t folder_users = 0;
};

/// The whole `command`, such as "fit", on the same reference and with these further `options`, as
/// the front end's user would give it.
using CommandSpeller =
    std::function<std::string(std::string_view command, std::string_view options)>;

struct Report {
  Provenance provenance = {};
  StudyOptions options = {};
  OptionSpeller spell = as_flag;
  /// Without it, no command is given.
  CommandSpeller spell_command = {};
  /// Its first synthetic datasets are of the method asked for, one for each K. One of each other
  /// method may follow. None has failed.
  Study study = {};
  /// The `growth_topic` of all the real users, of a tenth, and of as many as all, grown from that.
  /// Empty for an existing dataset, or very few users.
  std::vector<Findings> growth = {};
  /// Whatever qualifies the figures, in whole sentences.
  std::vector<std::string> notes = {};

  /// Its parts may name options, as made by `option`.
  template <class... Parts>
  void note(fmt::format_string<Parts...> text, Parts&&... parts) {
    notes.push_back(spell_options(fmt::format(text, std::forward<Parts>(parts)...), spell));
  }
  /// By rising K. A single one is not a sweep.
  std::span<const Findings> candidates() const;
  /// The candidate with the lowest `sweep_cost`.
  const Findings& generated() const;
  /// That, then one for each other method.
  std::vector<const Findings*> methods() const;
};

/// The recommendation, the tables, then the verdicts.
std::string report_text(const Report& report);
std::string report_json(const Report& report);
/// One page that needs no other file and no script.
std::string report_html(const Report& report);

// How those two begin, which marks a file as one that a later report may replace.
constexpr std::string_view json_opening = "{\n  \"generator\": \"ratesynth evaluate\"";
constexpr std::string_view html_opening = "<!DOCTYPE html>\n<!-- Written by ratesynth evaluate -->";

enum class Grade { good, fair, poor, unknown };

struct Judgement {
  std::string topic;
  Grade grade = Grade::unknown;
  /// A few words, and the figures behind them with any advice.
  std::string summary;
  std::string detail;
};

struct Verdict {
  std::string headline;
  std::vector<Judgement> judgements;

  /// Unknown for a topic that it lacks.
  Grade grade(std::string_view topic) const;
};

/// On one of the report's synthetic datasets. A topic has the grade of its worst measure.
Verdict verdict_on(const Findings& dataset, const Report& report);

/// What a sweep minimises: the precision gap plus twice the share of users copied.
double sweep_cost(const Findings& dataset);
/// Which K to use, and why. Empty without a sweep.
std::string sweep_advice(const Report& report);

/// What to run next.
struct Recommendation {
  /// Empty for an existing dataset, where no methods were compared.
  std::string method;
  std::string command;
  std::string reason;
};

/// Of the methods that expose nobody, or else of all, the one with the lowest realism gap plus
/// twice the share of users copied, and 5 points more unless its privacy is good.
Recommendation recommendation_of(const Report& report);

}  // namespace ratesynth::evaluate
