#pragma once

#include "ratesynth/input/read_ratings.hpp"
#include "ratesynth/methods/table.hpp"
#include "ratesynth/pipeline/concealment.hpp"

// All of these are collective.
namespace ratesynth::pipeline {

/// Ratings files, or one dataset folder.
struct Source {
  std::vector<std::filesystem::path> paths;
  input::ReadOptions reading = {};
  /// If set, a table in memory takes the place of the files, and the one path only names it.
  const std::vector<input::NamedColumn>* table = nullptr;
};

struct FitRequest {
  Source source;
  const model::Method* method = methods::all().front();
  model::FitOptions options = {};
  /// Where to save the model. It is checked before the work starts.
  std::optional<std::filesystem::path> model_path = {};
  bool overwrite = false;
  Concealment concealment = {};
  /// Where to save which real id each hidden one stands for.
  std::optional<std::filesystem::path> ids_path = {};
  /// Collective. May refuse the reference once it is read, before the work of fitting.
  std::function<void(const Reference&)> check_reference = [](const Reference&) {};
};

/// Refuses an option that the method has no use for. It alone is not collective.
void check(const FitRequest& request);

/// Tells the log what it understood.
Reference load_reference(Collective& ranks, const Source& source, Log& log);

model::Model fit(Collective& ranks, const FitRequest& request, Log& log);

/// Warns of a model that reproduces real users. It is not collective.
void warn_of_copies(const model::Model& model, Log& log);

}  // namespace ratesynth::pipeline
