#include "ratesynth/pipeline/evaluate.hpp"

#include <fmt/format.h>

#include "pipeline/evaluated_folder.hpp"
#include "pipeline/evaluated_methods.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/store/files.hpp"

namespace ratesynth::pipeline {
namespace {

/// A sample keeps each pair of items' shared users only in its own proportion.
void note_thin_sample(evaluate::Report& report) {
  const evaluate::Provenance& source = report.provenance;
  const int64_t kept = source.sampled_interactions / source.items;
  if (kept >= evaluate::ample_item_users || 5 * source.sampled_users > 4 * source.users) return;
  const auto for_each_item = [&](int64_t interactions) {
    return static_cast<double>(interactions) / static_cast<double>(source.items);
  };
  report.notes.push_back(fmt::format(
      "The sample leaves the average item {:.1f} of its {:.1f} users. That thins which item goes "
      "with which, and so lowers what neighbours and links can find; raise {}.",
      for_each_item(source.sampled_interactions), for_each_item(source.interactions),
      option("sample_users")));
}

}  // namespace

evaluate::Report evaluate_reference(Collective& ranks, const EvaluateRequest& request, Log& log) {
  const double similarity = request.study.similarity_threshold;
  if (!(similarity >= 0 && similarity < 1)) {
    throw UsageError(option("similarity_threshold") + " must be at least 0 and below 1");
  }
  on_root(ranks, [&] {
    store::check_writable(request.folder);
    for (const char* name : {"report.json", "report.html"}) {
      if (store::file_exists(request.folder))
        store::check_file_target(request.folder / name, "the report", true);
    }
  });
  std::optional<EvaluatedFolder> folder;
  if (request.synthetic) agree(ranks, [&] { folder.emplace(*request.synthetic); });
  Reference reference = load_reference(ranks, request.fit.source, log);
  conceal(ranks, request.fit.concealment, reference, log);
  require(reference.total_users >= 2, "evaluate needs at least 2 users; the reference has 1");

  log.phase("sample");
  const evaluate::Sample sample =
      evaluate::gather_sample(ranks, reference, request.sample_users, request.study.seed);
  reference.rows = {};
  reference.events = {};
  const auto& files = request.fit.source.paths;
  evaluate::Report report;
  report.options = request.study;
  report.spell = request.spell;
  report.spell_command = request.spell_command;
  report.advised_method = methods::advised().name;
  for (const model::Method* method : methods::all()) {
    if (method->copies_lone_users) report.copying_methods.emplace(method->name);
    if (method->stores_links) report.linking_methods.emplace(method->name);
  }
  report.provenance = {.reference_files = {files.begin(), files.end()},
                       .threshold = reference.threshold,
                       .users = reference.total_users,
                       .items = reference.item_ids.size(),
                       .interactions = reference.total_interactions,
                       .sampled_users = sample.users.count(),
                       .sampled_interactions = sample.users.rows.size(),
                       .sampled_item_ids = sample.item_ids};
  if (folder) {
    folder->study(ranks, reference, sample, report, log);
  } else {
    study_methods(ranks, request, sample.users, report, log);
  }
  note_thin_sample(report);
  for (std::string& note : report.notes) note = spell_options(note, request.spell);

  log.phase("report");
  on_root(ranks, [&] {
    store::make_folder(request.folder);
    store::replace_file(request.folder / "report.json", evaluate::report_json(report));
    store::replace_file(request.folder / "report.html", evaluate::report_html(report));
  });
  return report;
}

}  // namespace ratesynth::pipeline
