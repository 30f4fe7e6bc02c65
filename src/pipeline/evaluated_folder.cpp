#include "pipeline/evaluated_folder.hpp"

#include <fmt/format.h>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/store/manifest.hpp"

namespace ratesynth::pipeline {
namespace {

int64_t matched_count(const std::vector<int32_t>& numbers, const Vocabulary& known) {
  return std::ranges::count_if(numbers, [&](int32_t number) { return number < known.size(); });
}

/// Later new items share these numbers, since the measures keep tables by item. A sample holds too
/// few of them for many to meet.
constexpr int64_t new_item_numbers = evaluate::most_sample_interactions;

void fold_new_items(evaluate::Users& users, int64_t real_items) {
  for (Buffer<int32_t>* items : {&users.rows.items, &users.events.items}) {
    for (int32_t& item : *items) {
      if (item >= real_items)
        item = static_cast<int32_t>(real_items + (item - real_items) % new_item_numbers);
    }
  }
}

void note_timeline(Timeline real, Timeline dataset, std::vector<std::string>& notes) {
  const auto compare = [&](bool Timeline::*part, std::string_view what, std::string_view name) {
    if (real.*part == dataset.*part) return false;
    notes.push_back(
        real.*part
            ? fmt::format(
                  "The dataset has no {}: it was fitted without {}, or its format drops that.",
                  what, option(name))
            : fmt::format("The dataset has {}, and the reference was read without; to judge that "
                          "too, give {}.",
                          what, option(name)));
    return true;
  };
  if (!compare(&Timeline::times, "times", "keep_times"))
    compare(&Timeline::order, "order", "keep_order");
  compare(&Timeline::repeats, "repeats", "keep_repeats");
}

}  // namespace

EvaluatedFolder::EvaluatedFolder(const std::string& path)
    : path_(path), reader_(path), item_ids_(reader_.item_ids()) {}

void EvaluatedFolder::study(Collective& ranks, const Reference& reference,
                            const evaluate::Sample& sample, evaluate::Report& report,
                            Log& log) const {
  std::vector<int32_t> numbers = evaluate::match_ids(item_ids_, sample.item_ids);
  const int64_t matched = matched_count(numbers, sample.item_ids);
  int32_t item_count = narrowed(sample.item_ids.size() + item_ids_.size() - matched, "items");
  const store::DatasetPlan& plan = reader_.manifest().plan;
  while (std::ssize(numbers) <
         std::min<int64_t>(plan.grown_items, item_ids_.size() + new_item_numbers)) {
    numbers.push_back(item_count++);
  }
  const Range all = plan.all_users();
  const auto read_variants = [&](Range users, const evaluate::TakeUsers& take) {
    reader_.read_blocks({all.begin + users.begin, all.begin + users.end},
                        [&](const UserBlock& block) {
                          take({whole_rows(block), whole_events(block)});
                        });
  };
  const auto read = [&](Range users, const evaluate::TakeUsers& take) {
    read_variants(users, [&](evaluate::Users block) {
      if (plan.grown_items > std::ssize(numbers)) fold_new_items(block, item_ids_.size());
      take(evaluate::renumbered(block, numbers, plan.catalog_scale, item_count));
    });
  };
  report.study = evaluate::study_existing(
      ranks, sample.users, {all.size(), read, matched > 0, plan.catalog_scale, read_variants},
      report.options, log);
  report.study.synthetic.front().method = plan.method;
  report.provenance.synthetic_folder = path_;
  report.provenance.folder_users = all.size();
  add_notes(reference, report);
  note_timeline(timeline_of(reference.schema), plan.timeline, report.notes);
}

void EvaluatedFolder::add_notes(const Reference& reference, evaluate::Report& report) const {
  std::vector<std::string>& notes = report.notes;
  const evaluate::Provenance& source = report.provenance;
  if (item_ids_ != reference.item_ids) {
    notes.push_back(fmt::format(
        "The dataset was made from another reference, or with another {}: {} of its {} "
        "are among the reference's {}. Items are matched by id, and the audits speak only of the "
        "users of this reference.",
        option("threshold"),
        with_commas(
            matched_count(evaluate::match_ids(item_ids_, reference.item_ids), reference.item_ids)),
        counted(item_ids_.size(), "item"), with_commas(reference.item_ids.size())));
  }
  if (source.folder_users != source.users || source.sampled_users != source.users) {
    notes.push_back(
        fmt::format("Scores depend on size, so each repeat compares {} of the dataset's {} with as "
                    "many real ones.",
                    with_commas(std::min(source.folder_users, source.sampled_users)),
                    counted(source.folder_users, "user")));
  }
  const int64_t audited = report.study.synthetic.front().audited_users;
  if (audited > 0 && audited < source.folder_users) {
    notes.push_back(
        fmt::format("Only its first {} were searched for copies, and the rest may copy more; see "
                    "{}.",
                    counted(audited, "user"), option("audit_users")));
  }
  if (audited > 0 && source.sampled_users < source.users) {
    notes.push_back(fmt::format(
        "Copies were sought of the {} in the sample only, so the share is an estimate and a rare "
        "copy may be missed; see {}.",
        counted(source.sampled_users, "real user"), option("sample_users")));
  }
  if (reader_.manifest().plan.catalog_scale > 1) {
    notes.push_back(
        fmt::format("Each real item has {} variants. Recommenders and predictors are scored on the "
                    "variants, among up to that many times the real users. Transfer, the audits "
                    "and the distributions count them as their one item.",
                    with_commas(reader_.manifest().plan.catalog_scale)));
  }
  if (reference.schema.has(rating_column) && !reader_.manifest().plan.has_ratings) {
    notes.push_back(fmt::format("The dataset has no rating values: it was fitted without {}.",
                                option("keep_ratings")));
  }
  notes.push_back(fmt::format(
      "Membership AUC needs real users whom the model never saw, so it is not measured for an "
      "existing dataset. To measure it, evaluate with the dataset's fit flags and no {}.",
      option("synthetic")));
}

}  // namespace ratesynth::pipeline
