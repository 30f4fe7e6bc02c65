#include "ratesynth/pipeline/evaluate.hpp"

#include "pipeline/evaluated.hpp"
#include "ratesynth/store/files.hpp"

namespace ratesynth::pipeline {
namespace {

const std::array report_files{
    std::tuple("report.json", evaluate::json_opening, &evaluate::report_json),
    std::tuple("report.html", evaluate::html_opening, &evaluate::report_html)};

void check_report_folder(const EvaluateRequest& request) {
  store::check_writable(request.folder);
  for (const auto& [name, opening, text] : report_files) {
    const std::filesystem::path path = request.folder / name;
    if (std::error_code missing; !exists(symlink_status(path, missing))) continue;
    store::check_file_target(path, "the report", true);
    for (const std::filesystem::path& input : request.fit.source.all_paths()) {
      if (std::error_code missing; equivalent(input, path, missing))
        throw UsageError("the report would replace its own input, " + input.string());
    }
    std::string start;
    store::read_pieces(path, opening.size(), [&](std::string_view piece) { start += piece; });
    require(start == opening, fmt::format("{} is not marked as our report: move it, or change {}",
                                          path.string(), option("out")));
  }
}

/// A sample keeps each pair of items' shared users only in its own proportion.
void note_thin_sample(evaluate::Report& report) {
  const evaluate::Provenance& source = report.provenance;
  const double kept = evaluate::share_of(source.sampled_interactions, source.items);
  if (kept >= evaluate::ample_item_users || 5 * source.sampled_users > 4 * source.users) return;
  report.note(
      "The sample leaves the average item {:.1f} of its {:.1f} users. That thins which item goes "
      "with which, and so lowers what neighbours and links can find; raise {}.",
      kept, evaluate::share_of(source.interactions, source.items), option("sample_users"));
}

/// Collective. The dataset's `ids`, with the real one for each that `fit` gives in its place.
Vocabulary real_ids_of(Collective& ranks, const Vocabulary& ids, Reference reference,
                       privacy::Options options, evaluate::Report& report) {
  if (ids == reference.item_ids) return ids;
  // Nothing is published here, so a reference that is too small to protect is no reason to stop.
  if (reference.total_users < privacy::least_users_to_protect(options.min_users))
    options.min_users = 1;
  Log silent;
  const Vocabulary real = protect(ranks, options, reference, silent).real_ids;
  if (ids == reference.item_ids) return real.size() > 0 ? real : ids;
  report.note(
      "The dataset was made from another reference, or with other options. Items are matched by "
      "id, and any others count as items that no real user has, so copies may be missed.");
  return ids;
}

}  // namespace

evaluate::Report evaluate_reference(Collective& ranks, const EvaluateRequest& request, Log& log) {
  const double similarity = request.study.similarity_threshold;
  if (!(similarity >= 0 && similarity < 1)) {
    throw UsageError(option("similarity_threshold") + " must be at least 0 and below 1");
  }
  on_root(ranks, [&] { check_report_folder(request); });
  std::optional<store::DatasetReader> folder;
  Vocabulary folder_ids;
  agree(ranks, [&] {
    if (!request.synthetic) return;
    folder.emplace(*request.synthetic).check_is_by_user();
    folder_ids = folder->item_ids();
  });
  if (folder) agree(ranks, [&] { folder->check_is_by_user(); });
  Reference reference = load_reference(ranks, request.fit.source, log);
  require(reference.total_users >= 2, "evaluate needs at least 2 users; the reference has 1");

  log.phase("sample");
  if (request.fit.privacy.min_users > 1) privacy::leave_out_personal_columns(reference, log);
  evaluate::Sample sample =
      evaluate::gather_sample(ranks, reference, request.sample_users, request.study.seed);
  sample.min_users = request.fit.privacy.min_users;
  const auto& files = request.fit.source.paths;
  evaluate::Report report{{.reference_files = {files.begin(), files.end()},
                           .threshold = reference.threshold,
                           .users = reference.total_users,
                           .items = reference.item_ids.size(),
                           .interactions = reference.total_interactions,
                           .sampled_users = sample.users.count(),
                           .sampled_interactions = sample.users.rows.size(),
                           .synthetic_folder = request.synthetic.value_or("")},
                          request.study,
                          request.spell,
                          request.spell_command};
  if (folder) {
    folder_ids = real_ids_of(ranks, folder_ids, std::move(reference), request.fit.privacy, report);
    study_folder(ranks, *folder, folder_ids, sample, report, log);
  } else {
    reference = {};
    study_methods(ranks, request, sample, report, log);
  }
  note_thin_sample(report);
  if (request.fit.private_fit || (folder && folder->manifest().plan.guarantee)) {
    report.note(
        "The privacy guarantee covers neither this report, which holds exact figures of the real "
        "users, nor the fits that were made for it. Guard it as you do the log.");
  }

  log.phase("report");
  on_root(ranks, [&] {
    check_report_folder(request);
    store::make_folder(request.folder);
    for (const auto& [name, opening, text] : report_files) {
      store::replace_file(request.folder / name, text(report), store::Access::confidential);
    }
  });
  return report;
}

}  // namespace ratesynth::pipeline
