#include "ratesynth/pipeline/fit.hpp"

#include <fmt/format.h>

#include "ratesynth/core/text.hpp"
#include "ratesynth/store/files.hpp"
#include "ratesynth/store/model_file.hpp"

namespace ratesynth::pipeline {
namespace {

std::filesystem::path resolved(const std::filesystem::path& path) {
  std::error_code unreachable;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path), unreachable);
}

void check_targets(const FitRequest& request) {
  const auto check_no_input = [&](const std::filesystem::path& path, std::string_view what) {
    for (const std::filesystem::path& input : request.source.paths) {
      if (std::error_code missing; std::filesystem::equivalent(input, path, missing)) {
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

void check(const FitRequest& request) {
  model::check_options(*request.method, request.options);
  if (request.ids_path && !request.concealment.hide_ids) {
    throw UsageError(fmt::format("{} needs {}", option("save_ids"), option("hide_ids")));
  }
  const Timeline timeline = request.source.reading.timeline;
  if (!timeline.order || request.method->learns_order) return;
  const model::Method* able = *std::ranges::find_if(methods::all(), &model::Method::learns_order);
  throw UsageError(fmt::format("{} does not apply to {}, which learns no order; use {}",
                               option(timeline.times     ? "keep_times"
                                      : timeline.repeats ? "keep_repeats"
                                                         : "keep_order"),
                               option("method", request.method->name),
                               option("method", able->name)));
}

model::Model fit(Collective& ranks, const FitRequest& request, Log& log) {
  check(request);
  on_root(ranks, [&] { check_targets(request); });

  Reference reference = load_reference(ranks, request.source, log);
  Concealed concealed = conceal(ranks, request.concealment, reference, log);
  request.check_reference(reference);
  std::string mapping;
  on_root(ranks, [&] {
    if (!request.ids_path) return;
    mapping = id_mapping(reference.item_ids, concealed.real_ids);
    check_replaces_no_mapping(*request.ids_path, mapping, request.overwrite);
  });
  model::Model model =
      model::fit(ranks, std::exchange(reference, {}), *request.method, request.options, log);
  model.hidden_ids = request.concealment.hide_ids ? 1 : 0;
  model.left_out_items = std::move(concealed.left_out_items);
  warn_of_copies(model, log);
  if (request.model_path || request.ids_path) log.phase("save");
  on_root(ranks, [&] {
    if (request.model_path) store::write_model(*request.model_path, model, request.overwrite);
    if (request.ids_path)
      store::replace_file(*request.ids_path, mapping, store::Access::confidential);
  });
  log.note(fmt::format("fitted {} in {}", counted(model.clusters(), "cluster"),
                       counted(model.iterations, "iteration")));
  return model;
}

void warn_of_copies(const model::Model& model, Log& log) {
  if (!model.method->copies_lone_users || model.single_user_clusters() == 0) return;
  log.warn(fmt::format(
      "{} of {} clusters hold a single user, and each reproduces that real user exactly. Before "
      "you publish, fit with {} or with {}",
      model.single_user_clusters(), model.clusters(), option("method", methods::advised().name),
      option("min_cluster_size", "10")));
}

}  // namespace ratesynth::pipeline
