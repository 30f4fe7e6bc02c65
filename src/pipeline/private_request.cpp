#include "pipeline/private_request.hpp"

#include <fmt/format.h>

#include "ratesynth/pipeline/load_model.hpp"
#include "ratesynth/store/files.hpp"
#include "ratesynth/store/model_file.hpp"

namespace ratesynth::pipeline {
namespace {

/// Why the saved model does not answer the request, or nothing. The model may hold no trace of the
/// log, so only the files' times can tell that it has changed.
std::string objection_to_saved(const FitRequest& request, const std::filesystem::path& path) {
  const model::Guarantee saved = store::read_model(path, registry()).guarantee;
  if (!saved || saved.options_hash != request.private_fit.value().options_hash) {
    return "holds a model of another input or other options";
  }
  std::vector<std::filesystem::path> inputs = request.source.paths;
  if (request.public_items) inputs.push_back(*request.public_items);
  // A folder's own time misses a part that is written over, or removed from a folder below it.
  for (const std::filesystem::path& folder : std::vector(inputs)) {
    if (std::error_code missing; !is_directory(folder, missing)) continue;
    SingleRank alone;
    for (const input::InputFile& part : input::list_files(alone, {folder})) {
      for (std::filesystem::path way = part.path; std::ssize(way.native()) > part.folder_length;
           way = way.parent_path()) {
        inputs.push_back(way);
      }
    }
  }
  for (const std::filesystem::path& input : inputs) {
    if (std::error_code missing; last_write_time(input, missing) > last_write_time(path, missing)) {
      return "holds a model that is older than " + input.string();
    }
  }
  return {};
}

/// Collective.
bool has_saved_model(Collective& ranks, const FitRequest& request) {
  if (!request.model_path || (request.overwrite && !request.resumes)) return false;
  const std::filesystem::path& path = *request.model_path;
  bool is_saved = false;
  on_root(ranks, [&] {
    if (!store::looks_like_a_model(path)) return;
    const std::string objection = objection_to_saved(request, path);
    is_saved = objection.empty();
    require(is_saved || request.overwrite,
            fmt::format("{} {}. Generate from it, or pass {} to fit again, which spends the "
                        "privacy budget anew",
                        path.string(), objection, option("overwrite")));
  });
  return reduce(ranks, is_saved ? 1 : 0) > 0;
}

/// Collective. Moves any `public_items` into the options.
void read_catalogue(Collective& ranks, FitRequest& request) {
  if (!request.private_fit || !request.public_items) return;
  const std::filesystem::path path = *std::exchange(request.public_items, std::nullopt);
  on_root(ranks, [&] {
    const auto is_catalogue = [&](const std::filesystem::path& other) {
      std::error_code missing;
      return equivalent(other, path, missing);
    };
    if (std::ranges::any_of(request.source.paths, is_catalogue)) {
      throw UsageError(option("public_items") +
                       " names the log itself, whose list of items gives its users away");
    }
    if (request.model_path && is_catalogue(*request.model_path)) {
      throw UsageError("the model would replace its own input, " + path.string());
    }
  });
  request.private_fit->catalogue = input::read_ids(ranks, path);
}

/// Collective.
model::Model spend_budget(Collective& ranks, Reference reference, FitRequest& request, Log& log) {
  private_fit::Options& options = request.private_fit.value();
  options.seed = request.options.seed;
  model::Model model = private_fit::fit(ranks, std::move(reference), options, log);
  model.columns = registry().blank_model(model.method->code).columns;
  return model;
}

}  // namespace

Fitted fit_privately(Collective& ranks, Reference reference, FitRequest request, Log& log) {
  read_catalogue(ranks, request);
  model::Model model = spend_budget(ranks, std::move(reference), request, log);
  Vocabulary ids = shared_copy(model.item_ids);
  return {std::move(model), std::move(ids)};
}

model::Model fit_privately_once(Collective& ranks, FitRequest request, Log& log) {
  if (!has_saved_model(ranks, request)) {
    read_catalogue(ranks, request);
    Reference reference = load_reference(ranks, request.source, log);
    log.note(
        "this console shows exact figures of the input, which the privacy guarantee does not "
        "cover: keep its log private");
    model::Model model = spend_budget(ranks, std::move(reference), request, log);
    if (!request.model_path || request.only_reuses) return model;
    log.phase("save");
    try {
      on_root(ranks, [&] { store::write_model(*request.model_path, model, request.overwrite); });
      log.note(fmt::format("saved the private model as {}; datasets from it spend no more budget",
                           request.model_path->string()));
      return model;
    } catch (const Error&) {
      // Another part of the same run may have been quicker. This model is then never seen.
      if (!has_saved_model(ranks, request)) throw;
    }
  }
  const std::filesystem::path& path = request.model_path.value();
  log.note(
      fmt::format("reusing the private model in {}, so no more budget is spent", path.string()));
  Log silent;
  return load_model(ranks, path, silent);
}

}  // namespace ratesynth::pipeline
