#include "ratesynth/pipeline/fit.hpp"
#include "ratesynth/model/memory.hpp"

#include <fmt/format.h>

#include "pipeline/disclosure.hpp"
#include "pipeline/private_request.hpp"
#include "pipeline/saved_phases.hpp"
#include "ratesynth/columns/table.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/store/files.hpp"
#include "ratesynth/store/item_names.hpp"
#include "ratesynth/store/model_file.hpp"

namespace ratesynth::pipeline {
namespace {

std::filesystem::path resolved(const std::filesystem::path& path) {
  std::error_code unreachable;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path), unreachable);
}

void check_targets(const FitRequest& request) {
  const auto check_no_input = [&](const std::filesystem::path& path, std::string_view what) {
    for (const std::filesystem::path& input : request.source.all_paths()) {
      // An input may be a folder of parts, beside which a model may lie.
      const std::filesystem::path way = resolved(path).lexically_relative(resolved(input));
      const bool is_part = !way.empty() && *way.begin() != ".." && store::file_exists(path) &&
                           !store::looks_like_a_model(path);
      if (std::error_code missing; is_part || std::filesystem::equivalent(input, path, missing)) {
        throw UsageError(fmt::format("{} would replace its own input, {}", what, input.string()));
      }
    }
  };
  if (request.model_path) {
    check_no_input(*request.model_path, "the model");
    store::check_model_target(*request.model_path, request.overwrite);
  }
  if (request.ids_path) {
    check_no_input(*request.ids_path, option("save_ids"));
    store::check_file_target(*request.ids_path, "the ids", request.overwrite);
    if (request.model_path && resolved(*request.ids_path) == resolved(*request.model_path)) {
      throw UsageError(option("save_ids") + " names the model's own file");
    }
  }
}

/// CSV text with a row for each item: its number, its id in the model and its real one.
std::string id_mapping(const Fitted& fitted) {
  std::string text = "item,hidden_id,real_id\n";
  for (int32_t item = 0; item < fitted.model.items(); ++item) {
    text += fmt::format("{},{},{}\n", item, store::id_cell(fitted.model.item_ids[item]),
                        store::id_cell(fitted.real_ids[item]));
  }
  return text;
}

/// Another mapping may be the only key to a dataset that is already published.
void check_replaces_no_mapping(const std::filesystem::path& path, const std::string& mapping,
                               bool overwrite) {
  require(
      overwrite || !store::file_exists(path) ||
          (store::size_of_file(path) == std::ssize(mapping) && store::read_file(path) == mapping),
      fmt::format("{} holds something other than these ids; pass {} to replace it", path.string(),
                  option("overwrite")));
}

}  // namespace

model::Registry registry() { return {methods::all(), columns::all()}; }

void check(const FitRequest& request) {
  const model::Method* method = request.method;
  if (request.options.min_support && method != nullptr && !method->stores_links &&
      !request.source.reading.timeline.order) {
    throw UsageError(fmt::format("{} does not apply to {}, which stores no links between items",
                                 option("min_support"), option("method", method->name)));
  }
}

Fitted fit_reference(Collective& ranks, Reference reference, const FitRequest& request, Log& log) {
  if (request.private_fit) return fit_privately(ranks, std::move(reference), request, log);
  privacy::Protection protection = protect(ranks, request.privacy, reference, log);
  request.check_reference(reference);
  model::FitOptions options = request.options;
  options.floor = protection.floor;
  const model::Method& method = request.method != nullptr ? *request.method : methods::automatic();
  if (request.model_path)
    options.resumable = saving_phases(ranks, reference, method, options, *request.model_path, log);
  // Asked now, since columns are fitted last.
  if (reference.schema.order)
    model::check_memory(ranks, reference, {{.own_row = 24, .item_on_rank = 48}});
  model::Fit items = fit_items(ranks, reference, method, options, log);
  items.model.hidden_ids = request.privacy.hide_ids ? 1 : 0;
  model::Model model =
      fit_columns(ranks, reference, options, columns::all(), std::move(items), log);
  model.left_out_items = std::move(protection.left_out_items);
  model.left_out_users = protection.left_out_users;
  return {std::move(model),
          std::move(protection.real_ids.size() > 0 ? protection.real_ids : reference.item_ids)};
}

model::Model fit(Collective& ranks, const FitRequest& request, Log& log) {
  check(request);
  on_root(ranks, [&] { check_targets(request); });
  if (request.private_fit) {
    model::Model model = fit_privately_once(ranks, request, log);
    report_protection(model, log);
    return model;
  }
  Fitted fitted = fit_reference(ranks, load_reference(ranks, request.source, log), request, log);
  const model::Model& model = fitted.model;
  if (request.model_path || request.ids_path) log.phase("save");
  on_root(ranks, [&] {
    const std::string mapping = request.ids_path ? id_mapping(fitted) : "";
    if (request.ids_path) check_replaces_no_mapping(*request.ids_path, mapping, request.overwrite);
    if (request.model_path) store::write_model(*request.model_path, model, request.overwrite);
    if (request.ids_path)
      store::replace_file(*request.ids_path, mapping, store::Access::confidential);
    if (request.model_path) remove_saved_phases(*request.model_path, log);
  });
  log.note(fmt::format("fitted {} in {}", counted(model.clusters(), "cluster"),
                       counted(model.iterations, "iteration")));
  report_protection(model, log);
  return std::move(fitted.model);
}

}  // namespace ratesynth::pipeline
