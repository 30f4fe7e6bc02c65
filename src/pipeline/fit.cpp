#include "ratesynth/pipeline/fit.hpp"

#include <fmt/format.h>

#include "ratesynth/core/text.hpp"
#include "ratesynth/store/model_file.hpp"

namespace ratesynth::pipeline {
namespace {

void warn_of_copies(const model::Model& model, Log& log) {
  if (!model.method->copies_lone_users || model.single_user_clusters() == 0) return;
  log.warn(fmt::format(
      "{} of {} clusters hold a single user, and each reproduces that real user exactly. Before "
      "you publish, fit with {} or with {}",
      model.single_user_clusters(), model.clusters(), option("method", methods::advised().name),
      option("min_cluster_size", "10")));
}

}  // namespace

void check(const FitRequest& request) {
  model::check_options(*request.method, request.options);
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
  const std::optional<std::filesystem::path>& path = request.model_path;
  on_root(ranks, [&] {
    if (!path) return;
    for (const std::filesystem::path& input : request.source.paths) {
      if (std::error_code missing; std::filesystem::equivalent(input, *path, missing)) {
        throw UsageError(fmt::format("the model would replace its own input, {}", input.string()));
      }
    }
    store::check_model_target(*path, request.overwrite);
  });

  model::Model model = model::fit(ranks, load_reference(ranks, request.source, log),
                                  *request.method, request.options, log);
  warn_of_copies(model, log);
  if (path) {
    log.phase("save");
    on_root(ranks, [&] { store::write_model(*path, model, request.overwrite); });
  }
  log.note(fmt::format("fitted {} in {}", counted(model.clusters(), "cluster"),
                       counted(model.iterations, "iteration")));
  return model;
}

model::Model load_model(Collective& ranks, const std::filesystem::path& path, Log& log) {
  log.phase("load");
  model::Model model;
  const NodeTables node(ranks);
  agree(ranks, [&] {
    if (node.leads()) model = store::read_model(path);
  });
  model::share_on_node(model, methods::all(), node);
  warn_of_copies(model, log);
  return model;
}

}  // namespace ratesynth::pipeline
