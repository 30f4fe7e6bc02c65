#pragma once

#include "ratesynth/input/read_ratings.hpp"
#include "ratesynth/methods/table.hpp"
#include "ratesynth/model/column_model.hpp"
#include "ratesynth/privacy/protect.hpp"
#include "ratesynth/private_fit/fit.hpp"

// All of these are collective.
namespace ratesynth::pipeline {

/// Ratings files, or one dataset folder.
struct Source {
  std::vector<std::filesystem::path> paths;
  input::ReadOptions reading = {};
  /// If set, a table in memory takes the place of the files, and the one path only names it.
  const std::vector<input::NamedColumn>* table = nullptr;
  std::optional<input::AttributeTable> user_table = {};
  std::optional<input::AttributeTable> item_table = {};

  /// `paths`, and those of the two tables.
  std::vector<std::filesystem::path> all_paths() const;
};

/// What a request without a method is called.
constexpr std::string_view automatic_method = "auto";

struct FitRequest {
  Source source;
  /// Null leaves the choice to the fit.
  const model::Method* method = nullptr;
  model::FitOptions options = {};
  /// Where to save the model. It is checked before the work starts.
  std::optional<std::filesystem::path> model_path = {};
  bool overwrite = false;
  privacy::Options privacy = {};
  /// Where to save which real id each anonymous one stands for.
  std::optional<std::filesystem::path> ids_path = {};
  /// Collective. May refuse the reference once it is read, before the work of fitting.
  std::function<void(const Reference&)> check_reference = [](const Reference&) {};

  /// Set for a private fit, which takes the place of `privacy` and of `check_reference`.
  std::optional<private_fit::Options> private_fit = {};
  /// Where to read its catalogue.
  std::optional<std::filesystem::path> public_items = {};
  /// It reuses the model that the same request has saved: with `resumes` in spite of `overwrite`,
  /// and with `only_reuses` without saving a new one.
  bool resumes = false;
  bool only_reuses = false;
};

/// Refuses an option that the method has no use for. It alone is not collective.
void check(const FitRequest& request);

/// Tells the log what it understood.
Reference load_reference(Collective& ranks, const Source& source, Log& log);

struct Fitted {
  model::Model model;
  /// Of the model's items.
  Vocabulary real_ids;
};

/// Protects the reference and fits it. It writes only the phases that it could resume from.
Fitted fit_reference(Collective& ranks, Reference reference, const FitRequest& request, Log& log);

/// Reads the source, fits it, and saves what the request says.
model::Model fit(Collective& ranks, const FitRequest& request, Log& log);

/// What a private model promises, in plain words. It is not collective.
std::vector<std::string> statements_of(const model::Guarantee& guarantee);

/// Every method and column. It is not collective.
model::Registry registry();

}  // namespace ratesynth::pipeline
