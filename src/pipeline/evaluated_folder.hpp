#pragma once

#include "ratesynth/evaluate/report.hpp"
#include "ratesynth/evaluate/sample.hpp"
#include "ratesynth/store/dataset_reader.hpp"

namespace ratesynth::pipeline {

/// The dataset that is judged in place of fitted models.
class EvaluatedFolder {
 public:
  explicit EvaluatedFolder(const std::string& path);

  /// Collective. Sets the report's study, and notes how the folder differs from the reference.
  void study(Collective& ranks, const Reference& reference, const evaluate::Sample& sample,
             evaluate::Report& report, Log& log) const;

 private:
  void add_notes(const Reference& reference, evaluate::Report& report) const;

  std::string path_;
  store::DatasetReader reader_;
  Vocabulary item_ids_;
};

}  // namespace ratesynth::pipeline
