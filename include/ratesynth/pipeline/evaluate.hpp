#pragma once

#include <set>

#include "ratesynth/evaluate/report.hpp"
#include "ratesynth/pipeline/fit.hpp"

namespace ratesynth::pipeline {

struct EvaluateRequest {
  /// No model is saved.
  FitRequest fit;
  /// Where report.html and report.json go.
  std::filesystem::path folder;
  /// Values of K to compare, in place of the fit's own.
  std::set<int32_t> clusters = {};
  /// Without the other methods beside the fit's.
  bool one_method = false;
  /// A dataset to judge instead of fitting.
  std::optional<std::filesystem::path> synthetic = {};
  /// Unset, it follows from how sparse the reference is.
  std::optional<int64_t> sample_users = {};
  evaluate::StudyOptions study = {};
  /// For the advice in the report.
  OptionSpeller spell = as_flag;
  evaluate::CommandSpeller spell_command = {};
};

/// Collective. Writes the report and returns it.
evaluate::Report evaluate_reference(Collective& ranks, const EvaluateRequest& request, Log& log);

}  // namespace ratesynth::pipeline
